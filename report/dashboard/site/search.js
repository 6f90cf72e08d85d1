'use strict';

async function searchView({q}) {
    const found = (await Data.catalog()).filter(matcher(q)).sort((a, b) => !a.own - !b.own);
    const columns = [
        ['Series', '', series => seriesLink(series)],
        ['Latest', 'number', series => quantity(series.latest, series.unit)],
        ['Noise', 'number', series => series.noise === null ? '' : `±${percent(series.noise)}`],
        ['Commits', 'number wide', series => series.points.toLocaleString('en')],
    ];
    return [
        el('h1', {}, q ? `Series matching “${q}”` : 'All series'),
        soft(counted(found.length, 'series', 'series')),
        card('', found.length > 0 ? table(columns, found)
                                  : soft('Try part of a benchmark, suite or card name.')),
    ];
}
