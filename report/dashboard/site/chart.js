// One series on uPlot. The x axis counts measured commits, so that busy days are not squeezed.
'use strict';

const CHART_HEIGHT = 340;
const FEWEST_COMMITS = 4;

const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

function drawBands(plot, bands) {
    const {ctx, bbox} = plot;
    ctx.save();
    ctx.beginPath();
    ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
    ctx.clip();
    ctx.fillStyle = colour('band');
    for (const [first, last, low, high] of bands) {
        const left = plot.valToPos(first - 0.5, 'x', true), top = plot.valToPos(high, 'y', true);
        ctx.fillRect(left, top, plot.valToPos(last + 0.5, 'x', true) - left,
                     plot.valToPos(low, 'y', true) - top);
    }
    ctx.restore();
}

function drawMark(plot, {position, tone, sign}) {
    const {ctx, bbox} = plot;
    const x = Math.round(plot.valToPos(position, 'x', true));
    if (x < bbox.left || x > bbox.left + bbox.width) return;
    ctx.save();
    ctx.strokeStyle = ctx.fillStyle = colour(tone || 'soft');
    ctx.lineWidth = devicePixelRatio;
    ctx.setLineDash(sign ? [4 * devicePixelRatio, 3 * devicePixelRatio] : []);
    ctx.beginPath();
    ctx.moveTo(x, bbox.top);
    ctx.lineTo(x, bbox.top + bbox.height);
    ctx.stroke();
    ctx.font = `${12 * devicePixelRatio}px system-ui`;
    ctx.textAlign = 'center';
    ctx.textBaseline = 'bottom';
    ctx.fillText(sign ?? '', x, bbox.top);
    ctx.restore();
}

function axes(commits, unit) {
    const look = {
        stroke: colour('soft'),
        ticks: {show: false},
        grid: {stroke: colour('line'), width: 1}
    };
    const dates = (plot, ticks) => ticks.map(tick => commits[tick] ? day(commits[tick].time) : '');
    const quantities = (plot, ticks) =>
        ticks.map(tick => quantity(tick, unit, 4, scaleFor(ticks.at(-1), unit)));
    const width = (plot, labels) =>
        16 + 7 * Math.max(4, ...(labels ?? []).map(label => label.length));
    const steps = [1, 10, 100, 1000, 10000].flatMap(power => [power, 2 * power, 5 * power]);
    return [
        {...look, grid: {show: false}, space: 100, size: 28, incrs: steps, values: dates},
        {...look, size: width, values: quantities},
    ];
}

// A steady series must look flat, so the axis always spans a few percent.
function paddedRange(plot, low, high) {
    const pad = Math.max(0.08 * (high - low), 0.02 * Math.abs(high)) || 1;
    return [low >= 0 ? Math.max(low - pad, 0) : low - pad, high + pad];
}

// `on` has hover(position), pick(position) and zoom(first, last). `state` has range and picked.
function chart(holder, {commits, unit, values, bands, marks}, state, on) {
    const whole =
        [values.findIndex(value => value !== null), values.findLastIndex(value => value !== null)];
    let [first, last] = state.range ?? whole;
    let pressedAt;

    const plot = new uPlot({
        width: holder.clientWidth,
        height: CHART_HEIGHT,
        padding: [18, 8, 0, 0],
        legend: {show: false},
        cursor: {y: false, drag: {setScale: false}, bind: {dblclick: () => () => zoomTo(...whole)}},
        scales: {x: {time: false, range: () => [first - 0.5, last + 0.5]}, y: {range: paddedRange}},
        axes: axes(commits, unit),
        series: [
            {}, {
                stroke: colour('data'),
                width: 1.5,
                spanGaps: true,
                points: {size: 5, fill: colour('data')}
            }
        ],
        hooks: {
            drawAxes: [self => drawBands(self, bands)],
            draw: [self => [...marks, {position: state.picked}].forEach(mark =>
                                                                            drawMark(self, mark))],
            setCursor: [self => on.hover(self.cursor.idx)],
            setSelect: [self => {
                const {left, width} = self.select;
                self.setSelect({width: 0, height: 0}, false);
                if (width > 0) zoomTo(self.posToVal(left, 'x'), self.posToVal(left + width, 'x'));
            }],
        },
    },
                           [commits.map((commit, position) => position), values], holder);

    function zoomTo(from, to) {
        const spare = Math.max(FEWEST_COMMITS - (to - from), 0) / 2;
        first = Math.max(Math.round(from - spare), whole[0]);
        last = Math.min(Math.round(to + spare), whole[1]);
        plot.setScale('x', {min: first, max: last});
        on.zoom(first === whole[0] && last === whole[1] ? null : [first, last]);
    }

    function zoomBy(factor) {
        const centre = Math.min(Math.max(state.picked, first), last);
        zoomTo(centre - factor * (centre - first + 0.5), centre + factor * (last - centre + 0.5));
    }

    function pick(position) {
        if (typeof values[position] !== 'number') return;
        on.pick(position);
        if (position < first || position > last)
            zoomTo(Math.min(first, position), Math.max(last, position));
        plot.redraw(false);
    }

    const keys = {
        ArrowLeft: () =>
            pick(values.findLastIndex((value, i) => value !== null && i < state.picked)),
        ArrowRight: () => pick(values.findIndex((value, i) => value !== null && i > state.picked)),
        '+': () => zoomBy(0.5),
        '-': () => zoomBy(2),
        '0': () => zoomTo(...whole),
    };
    holder.onkeydown = event => event.ctrlKey || event.metaKey || keys[event.key]?.();
    plot.over.onpointerdown = event => pressedAt = event.clientX;
    plot.over.onpointerup = event =>
        Math.abs(event.clientX - pressedAt) < 3 && pick(plot.posToIdx(event.offsetX));

    const resizing = new ResizeObserver(() => {
        if (holder.isConnected)
            return plot.setSize({width: holder.clientWidth, height: CHART_HEIGHT});
        resizing.disconnect();
        plot.destroy();
    });
    resizing.observe(holder);
    return keys;
}
