// Loads the site's data on demand. The files are scripts because a page on disk cannot fetch.
'use strict';

const Data = (() => {
    const requests = new Map();
    const arrivals = new Map();
    let version = Date.now();

    function load(name) {
        if (!requests.has(name)) {
            requests.set(name, new Promise((resolve, reject) => {
                             const script = document.createElement('script');
                             arrivals.set(name, resolve);
                             script.src = `data/${name}.js?${version}`;
                             script.onerror = () =>
                                 reject(new Error(`Could not load data/${name}.js.`));
                             document.head.append(script);
                         }));
        }
        return requests.get(name);
    }

    function receive(name, content) {
        if (name === 'site') version = content.generated;
        arrivals.get(name)(content);
    }

    function floats(base64) {
        return new Float32Array(Uint8Array.from(atob(base64), c => c.charCodeAt(0)).buffer);
    }

    // `spans` lists where each stretch of values starts, and how long it is.
    function unpack({spans, values}, length) {
        const packed = floats(values);
        const whole = new Array(length).fill(null);
        for (let i = 0, next = 0; i < spans.length; i += 2)
            for (let k = 0; k < spans[i + 1]; k++) whole[spans[i] + k] = packed[next++];
        return whole;
    }

    async function item(kind, index, length) {
        const size = (await load('site')).perFile[kind];
        const found = (await load(`${kind}-${Math.floor(index / size)}`))[index % size];
        return {...found, values: unpack(found, length)};
    }

    async function catalog() {
        const {cells, series} = await load('catalog');
        return series.map((row, index) => ({...row, index, cell: cells[row.cell]}));
    }

    let everySeries;
    return {
        receive,
        site: () => load('site'),
        commits: () => load('commits'),
        catalog: () => everySeries ??= catalog(),
        series: async index => item('series', index, (await load('site')).commits),
        commit: async position => item('commit', position, (await load('site')).series),
        samples: async (position, index) =>
            floats((await load(`samples-${position}`))[index] ?? ''),
    };
})();
