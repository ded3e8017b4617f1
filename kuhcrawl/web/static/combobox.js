// Turns a form's search field into a combobox (WAI-ARIA pattern). The form works the same without it.
export function addSuggestions(form) {
  const field = form.elements.q;
  const list = form.querySelector("[role=listbox]");
  let chosen = -1, typed = "", timer, request;

  field.setAttribute("role", "combobox");
  field.setAttribute("aria-autocomplete", "list");
  field.setAttribute("aria-controls", list.id);
  close();

  function show(suggestions) {
    list.replaceChildren(...suggestions.map((text, index) => {
      const option = Object.assign(document.createElement("li"), { id: `suggestion-${index}`, textContent: text });
      option.setAttribute("role", "option");
      return option;
    }));
    list.hidden = !suggestions.length;
    field.setAttribute("aria-expanded", !list.hidden);
    field.removeAttribute("aria-activedescendant");
    chosen = -1;
  }

  function cancel() {
    clearTimeout(timer);
    request?.abort(); // A slow answer must not replace a newer one.
  }

  function close() {
    cancel();
    show([]);
  }

  async function ask() {
    request = new AbortController();
    const address = new URL("/api/suggest", import.meta.url);
    address.search = new URLSearchParams(new FormData(form)); // Suggestions obey the form's age, language and site.
    try {
      const response = await fetch(address, { signal: request.signal });
      show(response.ok ? (await response.json())[1] : []);
    } catch (error) {
      if (error.name !== "AbortError") show([]);
    }
  }

  // The arrow keys go round through the options and the typed text, which is position -1.
  function move(step) {
    const options = [...list.children], positions = options.length + 1;
    chosen = (chosen + 1 + step + positions) % positions - 1;
    options.forEach((option, index) => option.setAttribute("aria-selected", index === chosen));
    field.value = options[chosen]?.textContent ?? typed;
    if (chosen < 0) field.removeAttribute("aria-activedescendant");
    else field.setAttribute("aria-activedescendant", options[chosen].id);
  }

  function offer() {
    cancel();
    typed = field.value;
    if (typed.trim()) timer = setTimeout(ask, 80);
    else close();
  }

  field.addEventListener("input", offer);
  field.addEventListener("keydown", event => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(step || event.key === "Escape")) return;
    if (list.hidden) {
      if (event.key === "ArrowDown") offer();
      return;
    }
    event.preventDefault();
    if (step) return move(step);
    field.value = typed;
    close();
  });
  field.addEventListener("blur", close);
  form.addEventListener("submit", close);
  list.addEventListener("mousedown", event => event.preventDefault()); // Keeps the focus, and so the list.
  list.addEventListener("click", event => {
    if (event.target === list) return;
    field.value = event.target.textContent;
    form.requestSubmit();
  });
}
