'use strict';

function changeTable(changes, withState) {
    return table(
        [
            ['Series', '', row => seriesLink(row.series, row.commit.id)],
            ['Change', 'number', row => changeText(row.change, toneOf(row.change, row.series))],
            ['Trend', 'wide', row => trend(row.trend)],
            [
                'Since', 'fixed',
                row => [day(row.commit.time), el('small', {}, withState ? row.state : row.kind)]
            ],
            ['Commit', 'wide', row => [rangeLink(row), el('small', {}, row.commit.subject)]],
        ],
        changes, 8);
}

function runnerTable(runners) {
    return table(
        [
            [
                'Runner', '',
                row =>
                    [row.testbed,
                     el('small', {}, row.device, row.driver && `, driver ${row.driver}`)]
            ],
            [
                'Controls', 'number',
                row => row.slowdown === null ? 'none' :
                                               [
                                                   changeText(row.slowdown),
                                                   el('small', {class: row.healthy ? '' : 'worse'},
                                                      row.healthy ? 'steady' : 'slow')
                                               ]
            ],
            ['Disturbed', 'number', row => `${row.disturbed} of ${row.runs}`],
            ['Last run', 'fixed wide', row => day(row.time)],
        ],
        runners, 8);
}

function overviewView() {
    const {head, open, recent, noisiest, runners} = site;
    if (!head)
        return [
            el('h1', {}, 'No results yet'),
            soft('Run or import benchmarks, then build this site again.')
        ];

    const noiseColumns = [
        ['Series', '', row => seriesLink(row.series)],
        ['Trend', 'wide', row => trend(row.trend)],
        ['Noise', 'number', row => `±${percent(row.series.noise)}`],
    ];
    return [
        el('h1', {}, 'Overview'),
        soft(
            'Last measured at ', commitLink(head.id), ` on ${day(head.time)}`,
            head.subject && `: ${head.subject}`),
        figures(
            [
                'Open regressions', site.openCount.toLocaleString('en'),
                site.openCount > 0 && 'worse'
            ],
            ['Series', site.series.toLocaleString('en')],
            ['Measured commits', site.commits.toLocaleString('en')],
            ['History since', day(site.since)]),
        card(
            'Open regressions',
            open.length > 0 ? changeTable(open, false) :
                              soft('Every slowdown is fixed or accepted.'),
            site.openCount > open.length &&
                soft(`These are the worst ${open.length}; benchctl changes lists all.`)),
        card(
            'Recent steps',
            recent.length > 0 ? changeTable(recent, true) : soft('No series has stepped.')),
        el('div', {class: 'pair'},
           card(
               'Noisiest series',
               noisiest.length > 0 ? table(noiseColumns, noisiest, 8) :
                                     soft('No series has noise to show.')),
           card(
               'Runner health',
               runners.length > 0 ?
                   runnerTable(runners) :
                   soft(
                       'No run names its card. Runs made by benchctl on a GPU do, with controls.'))),
    ];
}
