// What the views are made of. Text only ever becomes text nodes, never markup.
'use strict';

const PAGE_ROWS = 100;
let site;

function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        if (name.startsWith('on'))
            node[name] = value;
        else if (value || value === 0)
            node.setAttribute(name, value);
    }
    node.append(...children.flat().filter(child => child || child === 0));
    return node;
}

function el(tag, attributes = {}, ...children) {
    return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
    return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

function address(view, parameters = {}) {
    const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
    return `#/${view}${String(query) && '?'}${query}`;
}

// The multiple of the unit that suits a value, as [divisor, name].
function scaleFor(value, unit) {
    const scale = site.scales.find(candidate => candidate.unit === unit);
    if (!scale || !value) return [1, unit];
    const steps = Math.floor(Math.log(Math.abs(value) / scale.smallest) / Math.log(scale.step));
    const index = Math.max(0, Math.min(steps, scale.names.length - 1));
    return [scale.smallest * scale.step ** index, scale.names[index]];
}

function quantity(value, unit, digits = 3, [divisor, name] = scaleFor(value, unit)) {
    if (value === null) return '';
    const scaled = value / divisor;
    const whole = Math.abs(scaled) >= 10 ** (digits - 1);
    const number = scaled.toLocaleString(
        'en', whole ? {maximumFractionDigits: 0} : {maximumSignificantDigits: digits});
    return `${number} ${name}`.trim();
}

const percent = fraction => `${(100 * fraction).toFixed(Math.abs(fraction) < 1 ? 1 : 0)}%`;
const day = seconds => new Date(1000 * seconds).toISOString().slice(0, 10);
const short = id => /^[0-9a-f]{40}$/.test(id) ? id.slice(0, 8) : id;
const counted = (n, one, many = `${one}s`) => `${n.toLocaleString('en')} ${n === 1 ? one : many}`;
const soft = (...children) => el('p', {class: 'soft'}, ...children);
const card = (title, ...children) => el('section', {}, title && el('h2', {}, title), ...children);

function toneOf(change, series) {
    if (series.better === 'unknown' || !change) return '';
    return (change > 0) === (series.better === 'lower') ? 'worse' : 'better';
}

function changeText(change, tone) {
    if (!Number.isFinite(change)) return '';
    const text = `${change < 0 ? '−' : '+'}${percent(Math.abs(change))}`;
    return el('span', {class: tone}, text, tone && el('small', {class: tone}, tone));
}

// Long names wrap after a slash, not in the middle of a word.
const breakable = name => name.split(/(?<=\/)/).flatMap(part => [part, el('wbr')]);

function seriesName(series) {
    const plain = series.own || series.metric === 'value';
    return breakable(plain ? series.benchmark : `${series.benchmark} (${series.metric})`);
}

function seriesLink(series, at) {
    return [
        el('a', {href: address('series', {id: series.id, at})}, seriesName(series)),
        site.cells > 1 && el('small', {}, series.cell.label),
    ];
}

function forgeLink(path, text) {
    const code = el('code', {}, text);
    return site.web ? el('a', {href: `${site.web}/${path}`, rel: 'noreferrer'}, code) : code;
}

const commitLink = id => forgeLink(`commit/${encodeURIComponent(id)}`, short(id));

// The commits that may hold a step: those after `before`, up to `commit`.
function rangeLink({before, commit, adjacent}) {
    return adjacent ? commitLink(commit.id)
                    : forgeLink(`compare/${encodeURIComponent(`${before}...${commit.id}`)}`,
                                `${short(before)}..${short(commit.id)}`);
}

function trend(values) {
    const low = Math.min(...values), high = Math.max(...values);
    const range = Math.max(high - low, 0.05 * Math.abs(high)) || 1;
    const points = values.map(
        (value, i) => `${96 * i / (values.length - 1 || 1)},${22 - 20 * (value - low) / range}`);
    return svg('svg', {class: 'trend', width: 96, height: 24, 'aria-hidden': true},
               svg('polyline', {points: points.join(' ')}));
}

// Columns are [title, class, row => content]. Long tables grow a page at a time.
function table(columns, rows, first = PAGE_ROWS) {
    const body = el('tbody');
    const more = el('button', {class: 'more', onclick: () => grow(PAGE_ROWS)});
    function grow(count) {
        for (const row of rows.slice(body.rows.length, body.rows.length + count))
            body.append(
                el('tr', {}, columns.map(([, kind, cell]) => el('td', {class: kind}, cell(row)))));
        more.textContent =
            `Show more (${(rows.length - body.rows.length).toLocaleString('en')} left)`;
        more.hidden = body.rows.length === rows.length;
    }
    grow(first);
    const head = el('tr', {}, columns.map(([title, kind]) => el('th', {class: kind}, title)));
    return el('div', {class: 'scroll'}, el('table', {}, el('thead', {}, head), body), more);
}

function figures(...pairs) {
    return el('div', {class: 'figures'},
              pairs.map(([label, value, tone]) =>
                            el('div', {class: 'figure'}, el('strong', {class: tone}, value),
                               el('small', {}, label))));
}

// Every word must occur in one of the series' names.
function matcher(query) {
    const words = (query ?? '').toLowerCase().split(/\s+/);
    return series => {
        const names = `${series.benchmark} ${series.metric} ${series.cell.label}`.toLowerCase();
        return words.every(word => names.includes(word));
    };
}
