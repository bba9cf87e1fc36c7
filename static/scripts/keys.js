// Working from the keyboard. Shortcuts of a single key can be switched off, as WCAG 2.1.4 asks.

const singleKeys = {
  get on() {
    try { return localStorage.getItem("rundesk single keys") !== "off"; } catch { return true; }
  },
  set on(on) {
    try { localStorage.setItem("rundesk single keys", on ? "on" : "off"); } catch { /* Storage is switched off. */ }
  },
};

// openDialog shows the dialog in a template. It is in the page only while it is open.
function openDialog(templateID) {
  const dialog = document.getElementById(templateID).content.firstElementChild.cloneNode(true);
  document.querySelector("#navigation:popover-open")?.hidePopover();
  document.body.append(dialog);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  dialog.showModal();
  return dialog;
}

function showShortcuts() {
  const toggle = openDialog("shortcuts").querySelector("input");
  toggle.checked = singleKeys.on;
  toggle.addEventListener("change", () => { singleKeys.on = toggle.checked; });
}

// focusBeside moves the focus some steps along a row of controls, and round its ends.
function focusBeside(controls, steps) {
  controls.at((controls.indexOf(document.activeElement) + steps) % controls.length)?.focus();
}

function listenToKeys() {
  const inRow = "input:not([type=hidden]), a, button";
  const rows = () => all("main tbody tr").filter((row) => row.querySelector(inRow));
  const focusedRow = () => document.activeElement.closest("main tbody tr");
  let lastRow;

  // moveRow goes to the next row or the one before, in the same column if that has a control.
  function moveRow(steps) {
    const listed = rows(), cell = focusedRow() && document.activeElement.closest("td, th");
    const at = listed.indexOf(focusedRow() ?? lastRow);
    const row = listed[at < 0 ? 0 : at + (cell ? steps : 0)];
    (row?.cells[cell?.cellIndex]?.querySelector(inRow) ?? row?.querySelector(inRow))?.focus();
  }

  const press = (selector, within = document) => within?.querySelector(selector)?.click();
  const shortcuts = {
    "?": showShortcuts,
    "/": () => {
      const search = document.querySelector(".toolbar .search input");
      if (!search) return openSearch();
      search.focus();
      search.select();
    },
    f: () => document.querySelector(".chip summary")?.focus(),
    j: () => moveRow(1),
    k: () => moveRow(-1),
    x: () => press("[name=ids]", focusedRow()),
    o: () => press("th a", focusedRow()),
    m: () => press("[popovertarget]", focusedRow()),
    n: () => press("a[rel=next]"),
    p: () => press("a[rel=prev]"),
    a: () => document.querySelector(".bulk [formaction]")?.focus(),
  };

  // inMenu handles a key among actions: arrows move, and a letter goes to the next action that begins with it.
  function inMenu(menu, key) {
    const actions = all("a, button", menu);
    const steps = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[key];
    if (steps) return () => focusBeside(actions, steps);
    if (key === "Escape" && !menu.popover) return () => moveRow(0);
    if (!/^\p{L}$/u.test(key)) return undefined;
    const after = actions.indexOf(document.activeElement) + 1;
    const begins = (action) => action.textContent.trim().toLowerCase().startsWith(key.toLowerCase());
    return () => [...actions.slice(after), ...actions].find(begins)?.focus();
  }

  function actionFor({ key, target, ctrlKey, metaKey, altKey }) {
    if (target.closest("dialog")) return undefined;
    if (ctrlKey || metaKey) return key === "k" && !altKey ? openSearch : undefined;
    if (altKey) return undefined;
    if (target.matches(".toolbar .search input") && key === "ArrowDown") return () => moveRow(1);
    if (target.matches("input:not([type=checkbox]), textarea, select") || target.isContentEditable || target.closest("[data-dropdown][open], form#action")) return undefined;
    const menu = target.closest(".bulk [role=group], .popup");
    if (menu) return inMenu(menu, key);
    if (focusedRow() && (key === "ArrowDown" || key === "ArrowUp")) return () => moveRow(key === "ArrowDown" ? 1 : -1);
    return singleKeys.on ? shortcuts[key] : undefined;
  }

  document.addEventListener("focusin", () => { lastRow = focusedRow() ?? lastRow; });
  document.addEventListener("keydown", (event) => {
    const act = !event.isComposing && !event.defaultPrevented && actionFor(event);
    if (!act) return;
    event.preventDefault();
    act();
  });
  document.querySelector("[data-shortcuts]").addEventListener("click", showShortcuts);
}

if (document.getElementById("shortcuts")) listenToKeys();
