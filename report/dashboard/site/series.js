'use strict';

function markOf(change, series) {
    const tone = change.state === 'accepted' ? '' : toneOf(change.change, series);
    return {
        ...change,
        tone,
        sign: change.state === 'accepted' ? '✓'
              : change.change > 0         ? '▲'
                                          : '▼'
    };
}

function sampleStrip(samples, unit) {
    const sorted = samples.toSorted();
    const low = sorted[0], high = sorted.at(-1);
    const ticks = Array.from(sorted, sample => {
        const x = 1 + 98 * (sample - low) / (high - low || 1);
        return svg('line', {x1: x, x2: x, y1: 0, y2: 1});
    });
    return [
        svg('svg', {class: 'strip', viewBox: '0 0 100 1', preserveAspectRatio: 'none'}, ...ticks),
        el('div', {class: 'ends soft'},
           [quantity(low, unit, 4), counted(sorted.length, 'sample'), quantity(high, unit, 4)].map(
               text => el('span', {}, text))),
    ];
}

async function describePick(holder, series, commits, values, position) {
    const commit = commits[position];
    const before = commits[values.findLastIndex((value, i) => value !== null && i < position)];
    const samples = commit.sampled ? await Data.samples(position, series.index) : [];
    holder.replaceChildren(
        card(`${quantity(values[position], series.unit, 4)} on ${day(commit.time)}`,
             el('p', {}, commitLink(commit.id), ' ', commit.subject),
             before && el('p', {},
                          el('a', {href: address('compare', {base: before.id, head: commit.id})},
                             'What else changed at this commit?')),
             samples.length > 1 ? sampleStrip(samples, series.unit)
                                : soft('No samples are stored for it.')));
}

function eventTable(marks, series, commits) {
    const what = mark => mark.fact
                             ? `${mark.fact}: ${mark.from} to ${mark.to}`
                             : `${mark.kind}, ${mark.state}${mark.reason && `: ${mark.reason}`}`;
    const link = mark => address('series', {id: series.id, at: commits[mark.position].id});
    return table(
        [
            [
                'What', '',
                mark => [el('span', {class: mark.tone}, mark.sign), ' ',
                         el('a', {href: link(mark)}, what(mark))]
            ],
            [
                'Change', 'number',
                mark => changeText(mark.change, mark.fact ? '' : toneOf(mark.change, series))
            ],
            ['Date', 'fixed', mark => day(commits[mark.position].time)],
            [
                'Commits', 'wide',
                mark => [rangeLink({...mark, commit: commits[mark.position]}),
                         el('small', {}, commits[mark.position].subject)]
            ],
        ],
        marks.toSorted((a, b) => b.position - a.position), 12);
}

function toolbar(press) {
    const key = (tone, text) => el('span', {class: tone}, text);
    const button = (name, label, text) =>
        el('button', {'aria-label': label, onclick: () => press(name)}, text);
    return el('div', {class: 'toolbar'},
              el('p', {class: 'soft'}, key('', 'Shaded: noise band'), key('worse', '▲▼ worse'),
                 key('better', '▲▼ better'), key('', '✓ accepted'), key('event', '◆ environment')),
              button('+', 'Zoom in', '+'), button('-', 'Zoom out', '−'),
              button('0', 'Show all', 'All'));
}

async function seriesView(parameters, afterMount) {
    const [catalog, commits] = await Promise.all([Data.catalog(), Data.commits()]);
    const series = catalog.find(candidate => candidate.id === parameters.id);
    if (!series) throw new Error('This site has no such series. It may have been renamed.');

    const {values, bands, changes, events} = await Data.series(series.index);
    const marks = [
        ...changes.map(change => markOf(change, series)),
        ...events.map(event => ({...event, adjacent: true, tone: 'event', sign: '◆'})),
    ];
    const [from, to, at] =
        ['from', 'to', 'at'].map(key => commits.findIndex(c => c.id === parameters[key]));
    const state = {
        range: from >= 0 && to > from ? [from, to] : null,
        picked: typeof values[at] === 'number' ? at : values.findLastIndex(value => value !== null),
    };
    const holder = el('div', {
        id: 'chart',
        tabindex: 0,
        role: 'application',
        'aria-label': 'Chart. Left and right arrows pick a commit; plus, minus and zero zoom.',
    });
    const readout = el('p', {class: 'soft readout'}),
          picked = el('div', {id: 'picked', 'aria-live': 'polite'});

    function remember(change) {
        Object.assign(state, change);
        const [first, last] = (state.range ?? []).map(position => commits[position].id);
        history.replaceState(
            null, '',
            address('series',
                    {id: series.id, from: first, to: last, at: commits[state.picked].id}));
    }
    const on = {
        hover(position) {
            const commit = typeof values[position] === 'number' && commits[position];
            readout.textContent =
                commit ? `${quantity(values[position], series.unit, 4)} · ${day(commit.time)} · ${
                             short(commit.id)} ${commit.subject}`
                       : 'Drag to zoom. Click, or use the arrow keys, to pick a commit.';
        },
        pick(position) {
            remember({picked: position});
            describePick(picked, series, commits, values, position);
        },
        zoom: range => remember({range}),
    };

    let keys;
    afterMount(() => keys =
                   chart(holder, {commits, unit: series.unit, values, bands, marks}, state, on));
    on.hover(null);
    await describePick(picked, series, commits, values, state.picked);

    const kin = catalog.filter(other => other.benchmark === series.benchmark && other !== series);
    return [
        el('h1', {}, seriesName(series)),
        soft([
            series.cell.label, series.metric !== 'value' && series.metric,
            series.better !== 'unknown' && `${series.better} is better`,
            series.noise !== null && `noise ±${percent(series.noise)}`
        ].filter(Boolean)
                 .join(' · ')),
        card('', toolbar(name => keys[name]()), holder, readout),
        picked,
        card('Steps and environment changes',
             marks.length > 0 ? eventTable(marks, series, commits) : soft('None.')),
        kin.length > 0 &&
            card('This benchmark elsewhere',
                 table(
                     [
                         ['Series', '', other => seriesLink(other)],
                         ['Latest', 'number', other => quantity(other.latest, other.unit)],
                     ],
                     kin, 12)),
    ];
}
