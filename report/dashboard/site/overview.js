'use strict';

function changeTable(changes, detail) {
    const columns = [
        ['Series', '', row => seriesLink(row.series, row.commit.id)],
        ['Change', 'number', row => changeText(row.change, toneOf(row.change, row.series))],
        ['Trend', 'wide', row => trend(row.trend)],
        ['Since', 'fixed', row => [day(row.commit.time), el('small', {}, row[detail])]],
        ['Commit', 'wide', row => [rangeLink(row), el('small', {}, row.commit.subject)]],
    ];
    return table(columns, changes, 8);
}

function controlsOf({slowdown, healthy}) {
    const word = el('small', {class: !healthy && 'worse'}, healthy ? 'steady' : 'slow');
    return slowdown === null ? 'none' : [changeText(slowdown), word];
}

function runnerTable(runners) {
    const detail = row => el('small', {}, row.device, row.driver && `, driver ${row.driver}`);
    const columns = [
        ['Runner', '', row => [row.testbed, detail(row)]],
        ['Controls', 'number', controlsOf],
        ['Disturbed', 'number', row => `${row.disturbed} of ${row.runs}`],
        ['Last run', 'fixed wide', row => day(row.time)],
    ];
    return table(columns, runners, 8);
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
        soft('Last measured at ', commitLink(head.id), ` on ${day(head.time)}`,
             head.subject && `: ${head.subject}`),
        figures(
            [
                'Open regressions', site.openCount.toLocaleString('en'),
                site.openCount > 0 && 'worse'
            ],
            ['Series', site.series.toLocaleString('en')],
            ['Measured commits', site.commits.toLocaleString('en')],
            ['History since', day(site.since)]),
        card('Open regressions',
             open.length > 0 ? changeTable(open, 'kind')
                             : soft('Every slowdown is fixed or accepted.'),
             site.openCount > open.length &&
                 soft(`These are the worst ${open.length}; benchctl changes lists all.`)),
        card('Recent steps',
             recent.length > 0 ? changeTable(recent, 'state') : soft('No series has stepped.')),
        el('div', {class: 'pair'},
           card('Noisiest series', noisiest.length > 0 ? table(noiseColumns, noisiest, 8)
                                                       : soft('No series has noise to show.')),
           card(
               'Runner health',
               runners.length > 0
                   ? runnerTable(runners)
                   : soft(
                         'No run names its card. Runs made by benchctl on a GPU do, with controls.'))),
    ];
}
