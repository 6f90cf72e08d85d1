// Shows the view that the address names.
'use strict';

const views = {
    '': overviewView,
    search: searchView,
    series: seriesView,
    compare: compareView,
    beside: besideView
};
const main = document.querySelector('main');
const search = document.querySelector('#search');

async function show() {
    const asked = location.hash;
    const [, name, query] = asked.match(/^#?\/?([^?]*)\??(.*)/);
    const parameters = Object.fromEntries(new URLSearchParams(query));
    let content, mounted;
    try {
        site = await Data.site();
        const view = Object.hasOwn(views, name) ? views[name] : overviewView;
        content = await view(parameters, callback => mounted = callback);
    } catch (error) {
        content = [el('h1', {}, 'Nothing to show'), soft(error.message)];
    }
    if (location.hash !== asked) return;

    const focused = main.contains(document.activeElement) && document.activeElement;
    main.replaceChildren(...content.filter(Boolean));
    mounted?.();
    if (focused) (document.getElementsByName(focused.name)[0] ?? main).focus({preventScroll: true});
    if (document.activeElement !== search)
        search.value = name === 'search' ? parameters.q ?? '' : '';
    for (const link of document.querySelectorAll('nav a'))
        link.ariaCurrent = link.hash === `#/${name === 'series' ? 'search' : name}` ? 'page' : null;
    document.querySelector('#title').textContent = site?.title ?? 'Benchmarks';
    document.title = `${main.querySelector('h1').textContent} · ${site?.title ?? 'Benchmarks'}`;
}

search.oninput = () => {
    const next = address('search', {q: search.value});
    history[location.hash.startsWith('#/search') ? 'replaceState' : 'pushState'](null, '', next);
    show();
};
search.onkeydown = event => {
    const first = main.querySelector('tbody a');
    if (event.key === 'ArrowDown' || event.key === 'Enter') {
        event.preventDefault();
        first?.focus();
    }
    if (event.key === 'Enter') first?.click();
};
document.onkeydown = event => {
    if (event.key === '/' && !event.target.matches('input, select')) {
        event.preventDefault();
        search.select();
        search.focus();
    }
};

const root = document.documentElement;
root.dataset.theme = localStorage.benchctlTheme ??
                     (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light');
document.querySelector('#theme').onclick = () => {
    localStorage.benchctlTheme = root.dataset.theme =
        root.dataset.theme === 'dark' ? 'light' : 'dark';
    show();
};

window.onhashchange = () => show().then(() => scrollTo(0, 0));
show();
