// Ticks gather across a list's pages and searches, for as long as the tab is open. "All matching" belongs to one search and
// its filters, and ends as soon as the reader is on any other page.

function select(form) {
  const { selection, match, total } = form.dataset;
  const words = JSON.parse(form.dataset.words);
  const boxes = all("input[name=ids]", form);
  const page = form.querySelector("[data-tick-page]");
  const tray = form.querySelector("#ticked");
  // keys maps each key to its title. With everything set, they are the rows that are unticked; otherwise, those that are ticked.
  let everything, keys;

  function restore() {
    const earlier = saved.get("everything");
    everything = earlier?.selection === selection && earlier.match === match;
    keys = new Map(everything ? earlier.except : saved.get(selection)?.ticks);
    show();
  }

  function choose(isEverything) {
    [everything, keys] = [isEverything, new Map()];
    show();
  }

  function countText() {
    if (everything && total) return counted(keys.size ? words.some : words.all, total - keys.size);
    if (everything) return keys.size ? counted(words.except, keys.size) : words.matching;
    return keys.size ? counted(words.some, keys.size) : words.none;
  }

  function show() {
    if (everything && total && keys.size >= total) return choose(false);
    saved.set("everything", everything ? { selection, match, except: [...keys] } : null);
    saved.set(selection, everything ? null : { ticks: [...keys] });
    for (const box of boxes) box.checked = everything !== keys.has(box.value);
    const ticked = boxes.filter((box) => box.checked);
    if (page) {
      page.checked = ticked.length === boxes.length;
      page.indeterminate = ticked.length > 0 && !page.checked;
    }
    for (const count of all("[data-count]", form)) count.textContent = countText();
    form.classList.toggle("chosen", everything || keys.size > 0);
    for (const link of all("[data-select-all]", form)) link.hidden = everything && !keys.size;
    const elsewhere = everything ? 0 : keys.size - new Set(ticked.map((box) => box.value)).size;
    const review = form.querySelector("[popovertarget=ticked]");
    review.hidden = elsewhere === 0;
    review.textContent = counted(words.elsewhere, elsewhere);
  }

  function showTray() {
    const lines = [...keys].map(([key, title]) => {
      const line = tray.querySelector("template").content.firstElementChild.cloneNode(true);
      line.querySelector("span").textContent = title;
      line.querySelector("button").setAttribute("aria-label", fill(words.untick, title));
      line.querySelector("button").addEventListener("click", () => {
        keys.delete(key);
        (line.nextElementSibling ?? line.previousElementSibling)?.querySelector("button").focus();
        line.remove();
        show();
        if (form.querySelector("[popovertarget=ticked]").hidden) tray.hidePopover();
      });
      return line;
    });
    tray.querySelector("div").replaceChildren(...lines);
  }

  const tick = (box, on) => (on !== everything ? keys.set(box.value, box.dataset.title) : keys.delete(box.value));
  let last;
  for (const box of boxes) {
    box.addEventListener("click", (event) => {
      const ends = [box, (event.shiftKey && last) || box].map((end) => boxes.indexOf(end));
      for (const other of boxes.slice(Math.min(...ends), Math.max(...ends) + 1)) tick(other, box.checked);
      last = box;
      show();
    });
  }
  if (page) page.parentElement.hidden = false;
  page?.addEventListener("change", () => {
    for (const box of boxes) tick(box, page.checked);
    show();
  });
  for (const link of all("[data-select-all], [data-select-none]", form)) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      choose(link.matches("[data-select-all]"));
      // The link has gone from sight.
      (everything ? form.querySelector("[formaction]") : last ?? page)?.focus({ preventScroll: true });
    });
  }
  tray.addEventListener("beforetoggle", ({ newState }) => newState === "open" && showTray());
  form.addEventListener("formdata", ({ formData }) => {
    for (const name of ["ids", "shown", "all"]) formData.delete(name);
    if (everything) formData.set("all", "1");
    for (const key of keys.keys()) formData.append(everything ? "except" : "ids", key);
  });
  form.addEventListener("restore", restore);

  if (form.dataset.everything === undefined) return restore();
  // The address asks once: Back to it must not select everything again.
  history.replaceState(null, "", form.querySelector("[data-select-none]").href);
  choose(true);
}

function startSelection() {
  for (const { dataset } of all("[data-selection-used]")) saved.set(dataset.selectionUsed, null);
  const form = document.querySelector("form[data-selection]");
  if (form) select(form);
  else saved.set("everything", null);
}

startSelection();
addEventListener("pageshow", ({ persisted }) => {
  const form = document.querySelector("form[data-selection]");
  if (form) form.dispatchEvent(new Event("restore"));
  else if (persisted) saved.set("everything", null);
});
// The titles of ticked records must not stay behind for whoever signs in next.
document.querySelector("[data-sign-out]")?.addEventListener("submit", () => {
  try {
    for (const key of Object.keys(sessionStorage)) if (key.startsWith("rundesk ")) sessionStorage.removeItem(key);
  } catch { /* Storage is switched off. */ }
});
