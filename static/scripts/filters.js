// Filters apply as they are chosen. The page is fetched again, and all of it but the toolbar is replaced.

function applyAsChosen(toolbar) {
  let timer, loading, shown = location.search, lastTypedIn;

  // Until the rows match the toolbar, they cannot be acted on.
  function setBusy(busy) {
    toolbar.closest("main").classList.toggle("loading", busy);
    for (const control of all(".bulk, #for-later, [data-select-all], .selectable table")) control.inert = busy;
  }

  function stop() {
    clearTimeout(timer);
    loading?.abort();
  }

  function address() {
    const given = [...new FormData(toolbar)].filter(([, value]) => value !== "");
    return `${toolbar.getAttribute("action")}${given.length ? "?" : ""}${new URLSearchParams(given)}`;
  }

  // load shows the list at url. With keep, what is being typed or chosen stays.
  async function load(url, { keep, typedIn } = {}) {
    stop();
    setBusy(true);
    const { signal } = (loading = new AbortController());
    let page;
    try {
      // A redirect is left to the browser, since signing in may be at another origin.
      const reply = await fetch(url, { signal, redirect: "manual" });
      page = new DOMParser().parseFromString(await reply.text(), "text/html");
    } catch {
      if (signal.aborted) return;
      setBusy(false);
      toolbar.reset();
      return showTrouble("unapplied");
    }
    const next = page.querySelector("form.toolbar");
    // The sign-in page, or an error.
    if (!next) return location.assign(url);
    // Back undoes a whole search, not a letter of it.
    const isSameStep = (typedIn && typedIn === lastTypedIn) || new URL(url, location).href === location.href;
    history[isSameStep ? "replaceState" : "pushState"](null, "", url);
    lastTypedIn = typedIn;
    shown = location.search;
    showToolbar(next, keep);
    replaceAround(toolbar, next);
    setBusy(false);
    startSelection();
    all("main [data-poll]").forEach(poll);
    toolbar.querySelector("[role=status]").textContent = document.querySelector("main :is(.tally, .empty h2)")?.textContent ?? "";
  }

  function showToolbar(next, keep) {
    const open = toolbar.querySelector("details[open]");
    if (open && !keep) open.open = false;
    const panel = keep ? open?.querySelector(".panel") : undefined;
    panel?.setAttribute("data-keep", "");
    morph(toolbar, next);
    panel?.removeAttribute("data-keep");
    for (const input of all("input:not([type=hidden], [form])", toolbar)) {
      const [now, usual] = input.matches("[type=checkbox], [type=radio]") ? ["checked", "defaultChecked"] : ["value", "defaultValue"];
      if (panel?.contains(input)) input[usual] = input[now];
      else if (!keep || input !== document.activeElement) input[now] = input[usual];
    }
  }

  toolbar.addEventListener("input", ({ target }) => {
    if (target.form !== toolbar) return;
    const isTyping = !target.matches("[type=checkbox], [type=radio]");
    // Where there is one choice, a value and "Empty" take each other's place.
    const panel = target.closest(".panel");
    if (!isTyping && target.value && !panel.querySelector("[type=checkbox]")) {
      for (const any of all("[type=radio][value='']", panel)) any.checked ||= any.name !== target.name;
    }
    stop();
    setBusy(true);
    timer = setTimeout(() => load(address(), { keep: true, typedIn: isTyping ? target : undefined }), isTyping ? 300 : 0);
  });
  toolbar.addEventListener("submit", (event) => {
    event.preventDefault();
    const open = toolbar.querySelector("details[open]");
    if (open) closeDropdown(open);
    load(address(), { keep: true, typedIn: document.activeElement.closest("input") });
  });
  toolbar.addEventListener("click", (event) => {
    const link = event.target.closest(".chips a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    (link.parentElement.querySelector("summary") ?? toolbar.querySelector("input, summary"))?.focus();
    load(link.href);
  });
  // A picker's own form is for when scripts are off.
  toolbar.parentElement.addEventListener("submit", (event) => event.target.hidden && event.preventDefault());
  addEventListener("popstate", () => {
    // Following a link within the page is a step in the history too.
    if (location.search !== shown || toolbar.closest(".loading")) load(location.href);
  });
  // The browser may bring the page back as it was left, with a choice that had yet to be applied.
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    stop();
    setBusy(false);
    toolbar.reset();
  });
}

// replaceAround replaces all that is in main with what is around next, but for kept and what holds it.
function replaceAround(kept, next) {
  for (; !kept.matches("main"); kept = kept.parentElement, next = next.parentElement) {
    const siblings = [...next.parentElement.children];
    for (const old of [...kept.parentElement.children]) if (old !== kept) old.remove();
    kept.before(...siblings.slice(0, siblings.indexOf(next)));
    kept.after(...siblings.slice(siblings.indexOf(next) + 1));
  }
}

all("form.toolbar").forEach(applyAsChosen);
