// The search box for other sites: <script src="https://kids.example/box.js" async></script>
// It lives in a shadow root, which the host's CSS does not reach. Our server renders and escapes all of its HTML.
(async script => {
  const ours = path => new URL(path, script.src);
  const { collection = "", site = collection ? "" : location.hostname } = script.dataset;
  const { ui = document.documentElement.lang.slice(0, 2).toLowerCase(), lang = "", age = "" } = script.dataset;

  async function html(path, parameters) {
    const response = await fetch(ours(`${path}?${new URLSearchParams(parameters)}`));
    if (!response.ok) throw new Error(`The search box got status ${response.status} for ${response.url}.`, { cause: response.status });
    return response.text();
  }

  const [markup, { addSuggestions }, { reportClicks }] = await Promise.all([
    html("/box/form", { site, collection, ui, lang, age }),
    import(ours("/static/combobox.js")),
    import(ours("/static/clicks.js")),
  ]);
  const host = document.createElement("kuhcrawl-box");
  const root = host.attachShadow({ mode: "open" });
  root.innerHTML = markup;
  for (const href of ["/static/theme.css", "/static/box.css"]) {
    root.prepend(Object.assign(document.createElement("link"), { rel: "stylesheet", href: ours(href) }));
  }
  if (document.readyState === "loading") await new Promise(ready => addEventListener("DOMContentLoaded", ready));
  if (document.head.contains(script)) document.body.prepend(host);
  else script.after(host);

  const form = root.querySelector("form"), status = root.querySelector("[role=status]"), results = root.getElementById("results");
  const remembered = `kuhcrawl ${site} ${collection}`; // A page may have several boxes.
  let latest, clicks = 0;

  async function search(parameters) {
    latest = parameters;
    if (Number(parameters.page ?? 1) === 1) clicks = 0;
    form.elements.q.value = parameters.q;
    // The history keeps the search for the way back. A state that is the page's own plain value must stay as it is.
    const state = history.state ?? {};
    if (state.constructor === Object) history.replaceState({ ...state, [remembered]: parameters }, "");
    status.textContent = status.dataset.waiting;
    results.setAttribute("aria-busy", true);
    let failure;
    const found = await html("/box/results", parameters).catch(({ cause }) => {
      failure = cause === 400 ? status.dataset.refused : status.dataset.failure;
    });
    if (latest !== parameters) return; // A slow answer must not replace a newer one.
    results.removeAttribute("aria-busy");
    results.innerHTML = found ?? "";
    status.textContent = failure ?? results.firstElementChild.dataset.summary;
  }

  addSuggestions(form);
  reportClicks(results, () => ++clicks === 1);
  form.addEventListener("submit", event => {
    event.preventDefault();
    search(Object.fromEntries(new FormData(form)));
  });
  results.addEventListener("click", async ({ target }) => {
    if (!target.matches("button")) return;
    const narrowed = target.name === "collection" ? { narrowed: target.value } : {};
    await search({ ...latest, page: 1, ...narrowed, [target.name]: target.value });
    status.focus(); // The button is gone, so the keyboard goes on from the top of the new results.
  });
  if (history.state?.[remembered]) search(history.state[remembered]);
})(document.currentScript);
