// Two commits, or the testbeds and variants of one suite, side by side.
'use strict';

// A labelled control that puts its value into the address.
function control(view, parameters, key, label, input) {
    input.name = key;
    input.onchange = () => location.hash = address(view, {...parameters, [key]: input.value});
    return el('label', {}, label, input);
}

function choice(options, chosen) {
    return el('select', {},
              options.map(([value, text]) => new Option(text, value, false, value === chosen)));
}

function commitChoice(commits, position) {
    const text = commit => `${short(commit.id)} ${day(commit.time)} ${commit.subject.slice(0, 60)}`;
    return choice(commits.map(commit => [commit.id, text(commit)]).reverse(), commits[position].id);
}

function positionOf(commits, id, otherwise) {
    const position =
        id ? commits.findIndex(commit => commit.id.startsWith(id)) : Math.max(otherwise, 0);
    if (!commits[position])
        throw new Error(id ? `Commit ${short(id)} has no results on this site.`
                           : 'There are no results yet.');
    return position;
}

const filterBox = query => el('input', {type: 'search', value: query, placeholder: 'All series'});

function movement({series, change, moved}) {
    if (moved) return changeText(change, toneOf(change, series));
    return [changeText(change), change && series.noise !== null && el('small', {}, 'in noise')];
}

async function compareView(parameters) {
    const [catalog, commits] = await Promise.all([Data.catalog(), Data.commits()]);
    const head = positionOf(commits, parameters.head, commits.length - 1);
    const base = positionOf(commits, parameters.base, head - 1);
    const [before, after] =
        (await Promise.all([base, head].map(Data.commit))).map(data => data.values);
    const rows = catalog.filter(matcher(parameters.q))
                     .filter(series => (series.own || parameters.q) &&
                                       (before[series.index] ?? after[series.index]) !== null)
                     .map(series => {
                         const from = before[series.index], to = after[series.index];
                         const change = from && to !== null ? to / from - 1 : NaN;
                         const size = Math.abs(Math.log1p(change)) || 0;
                         return {
                             series,
                             from,
                             to,
                             change,
                             size,
                             moved: series.noise !== null && size > 2 * series.noise
                         };
                     })
                     .sort((a, b) => b.moved - a.moved || b.size - a.size);
    const kept = {...parameters, base: commits[base].id, head: commits[head].id};

    return [
        el('h1', {}, 'Compare two commits'),
        soft(rangeLink({before: commits[base].id, commit: commits[head]}),
             `: ${rows.filter(row => row.moved).length} of ${
                 counted(rows.length, 'series', 'series')} moved by more than their noise band.`),
        el('div', {class: 'controls'},
           control('compare', kept, 'base', 'Base', commitChoice(commits, base)),
           control('compare', kept, 'head', 'Head', commitChoice(commits, head)),
           control('compare', kept, 'q', 'Filter', filterBox(parameters.q))),
        card('',
             table(
                 [
                     ['Series', '', row => seriesLink(row.series, commits[head].id)],
                     ['Base', 'number wide', row => quantity(row.from, row.series.unit) || 'none'],
                     ['Head', 'number', row => quantity(row.to, row.series.unit) || 'none'],
                     ['Change', 'number', movement],
                 ],
                 rows)),
    ];
}

async function besideView(parameters) {
    const catalog =
        (await Data.catalog()).filter(series => series.own).filter(matcher(parameters.q));
    const suites = [...new Set((await Data.catalog()).map(series => series.cell.suite))];
    const members =
        catalog.filter(series => !parameters.suite || series.cell.suite === parameters.suite);
    const cells = [...new Set(members.map(series => series.cell))];
    const reference = cells.find(cell => cell.label === parameters.against) ?? cells[0];
    const rows = new Map();
    for (const series of members)
        rows.set(series.benchmark,
                 (rows.get(series.benchmark) ?? new Map()).set(series.cell, series));

    function entry(row, cell) {
        const series = row.get(cell), other = row.get(reference);
        const ratio = series && other !== series && other?.unit === series.unit &&
                      series.latest / other.latest;
        return series && [
            el('a', {href: address('series', {id: series.id})},
               quantity(series.latest, series.unit)),
            Number.isFinite(ratio) && el('small', {class: toneOf(ratio - 1, series)},
                                         `${quantity(ratio, '')}× ${toneOf(ratio - 1, series)}`),
        ];
    }
    return [
        el('h1', {}, 'Testbeds and variants'),
        soft(cells.length > 1
                 ? 'The latest value of each benchmark, and its ratio to one column.'
                 : 'Only one testbed and variant has these results, so there is one column.'),
        el('div', {class: 'controls'},
           control('beside', parameters, 'suite', 'Suite',
                   choice([['', 'All suites'], ...suites.map(suite => [suite, suite])],
                          parameters.suite)),
           control('beside', parameters, 'against', 'Ratios to',
                   choice(cells.map(cell => [cell.label, cell.label]), reference?.label)),
           control('beside', parameters, 'q', 'Filter', filterBox(parameters.q))),
        card('',
             table(
                 [
                     ['Benchmark', '', ([name]) => breakable(name)],
                     ...cells.map(cell => [cell.label, 'number', ([, row]) => entry(row, cell)]),
                 ],
                 [...rows])),
    ];
}
