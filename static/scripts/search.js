// The one search, in a dialog that answers as one types. Its form leads to a page with the same results.

function openSearch() {
  const dialog = openDialog("search-dialog");
  const [form, input, results] = ["form", "input", ".results"].map((selector) => dialog.querySelector(selector));
  let timer, asking, shown, opensFirst = false;

  async function ask() {
    const { signal } = (asking = new AbortController());
    const text = input.value;
    try {
      const reply = await fetch(`${form.action}?q=${encodeURIComponent(text)}`, { signal, headers: { "Rundesk-Fragment": "1" } });
      if (!reply.ok) throw new Error(`unexpected reply ${reply.status}`);
      const found = fragment(await reply.text());
      if (results.contains(document.activeElement)) input.focus();
      results.replaceChildren(found);
      shown = text;
    } catch {
      if (signal.aborted) return;
      // The page says what is wrong.
      if (opensFirst) return form.submit();
      results.replaceChildren(dialog.querySelector("template").content.cloneNode(true));
    }
    results.classList.remove("loading");
    dialog.querySelector("[role=status]").textContent = results.querySelector("[data-summary]")?.dataset.summary ?? "";
    if (opensFirst) results.querySelector("li a")?.click();
    opensFirst = false;
  }

  function askSoon(wait) {
    clearTimeout(timer);
    asking?.abort();
    results.classList.add("loading");
    timer = setTimeout(ask, wait);
  }

  input.addEventListener("input", () => {
    opensFirst = false;
    askSoon(200);
  });
  // Enter opens the first result for what has been typed, never one for what was there before.
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (shown === input.value) return results.querySelector("li a")?.click();
    opensFirst = true;
    askSoon(0);
  });
  dialog.addEventListener("keydown", (event) => {
    const steps = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (steps) {
      event.preventDefault();
      focusBeside([input, ...all("a", results)], steps);
    } else if (event.key === "Escape") {
      // A search box would only empty itself.
      dialog.close();
    } else if ((event.key.length === 1 || event.key === "Backspace") && !event.ctrlKey && !event.metaKey) {
      input.focus();
    }
  });
  dialog.addEventListener("close", () => {
    clearTimeout(timer);
    asking?.abort();
  });
  addEventListener("pagehide", () => dialog.close(), { once: true });
  ask();
}

for (const link of all("[data-open-search]")) {
  if (/Mac|iPhone|iPad/.test(navigator.platform)) link.querySelector("kbd").textContent = "⌘K";
  link.addEventListener("click", (event) => {
    event.preventDefault();
    openSearch();
  });
}
