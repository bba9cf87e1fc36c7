// Every flow works without this script. It adds polling in place, selection
// across pages, and a few conveniences in forms.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const fragment = (html) => Object.assign(document.createElement("template"), { innerHTML: html }).content;
const request = (url, headers, method = "GET", body) =>
  fetch(url, { method, body, headers: { "Rundesk-Fragment": "1", ...headers }, cache: "no-store", signal: AbortSignal.timeout(10000) });

// Polling

// morph changes only what differs, so that focus, typed text and open sections stay.
function morph(have, want) {
  if (have.nodeType !== Node.ELEMENT_NODE) {
    if (have.nodeValue !== want.nodeValue) have.nodeValue = want.nodeValue;
    return;
  }
  if (have.hasAttribute("data-keep")) return;
  for (const { name } of [...have.attributes]) {
    if (name !== "open" && !want.hasAttribute(name)) have.removeAttribute(name);
  }
  for (const { name, value } of want.attributes) {
    if (name !== "open" && have.getAttribute(name) !== value) have.setAttribute(name, value);
  }
  const identity = (node) => `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`;
  const wanted = [...want.childNodes];
  const focused = [...have.children].find((node) => node.hasAttribute("id") && node.contains(document.activeElement));
  let at = have.firstChild;
  wanted.forEach((child, i) => {
    // A node that moves loses focus, so drop what is in its way, and what is no longer wanted.
    const hasFocus = focused && identity(focused) === identity(child);
    while (at && identity(at) !== identity(child) && (hasFocus || !wanted.slice(i).some((n) => identity(n) === identity(at)))) {
      const gone = at;
      at = at.nextSibling;
      gone.remove();
    }
    if (at && identity(at) === identity(child)) {
      morph(at, child);
      at = at.nextSibling;
    } else {
      have.insertBefore(child, at);
    }
  });
  while (at) {
    const gone = at;
    at = at.nextSibling;
    gone.remove();
  }
}

function showTrouble(kind) {
  for (const notice of all("[data-trouble]")) notice.hidden = notice.dataset.trouble !== kind;
}

function whenVisible(act) {
  if (document.hidden) document.addEventListener("visibilitychange", () => whenVisible(act), { once: true });
  else act();
}

// A region polls for as long as the server keeps data-poll on it.
function poll(region) {
  let etag, timer, failures = 0;

  const schedule = () => {
    if (!region.dataset.poll) return;
    const wait = Math.min(1000 * 2 ** failures, 15000);
    timer = setTimeout(ask, document.hidden ? Math.max(wait, 10000) : wait);
  };

  async function ask() {
    timer = undefined;
    try {
      const reply = await request(region.dataset.poll, etag && { "If-None-Match": etag });
      if (reply.status === 401) return showTrouble("signed-out");
      if (reply.status === 403 || reply.status === 404) return showTrouble("gone");
      if (reply.status !== 304) {
        const next = reply.ok && fragment(await reply.text()).getElementById(region.id);
        if (!next) throw new Error(`unexpected reply ${reply.status}`);
        etag = reply.headers.get("ETag");
        morph(region, next);
        if (region.dataset.seen) whenVisible(() => request(region.dataset.seen, {}, "POST").catch(() => {}));
      }
      failures = 0;
      showTrouble();
    } catch {
      failures++;
      showTrouble("offline");
    }
    schedule();
  }

  document.addEventListener("visibilitychange", () => {
    if (timer === undefined) return;
    clearTimeout(timer);
    if (document.hidden) schedule();
    else ask();
  });
  schedule();
}

// Selection across pages

// Storage can be switched off; the selection then lasts for one page.
const saved = {
  get(key) {
    try { return JSON.parse(sessionStorage.getItem(`rundesk ${key}`)); } catch { return null; }
  },
  set(key, value) {
    try { sessionStorage.setItem(`rundesk ${key}`, JSON.stringify(value)); } catch { /* see above */ }
  },
};

// With everything set, keys are the rows that are unticked; otherwise, those that are ticked.
function select(form) {
  const { selection, match, total, nouns } = form.dataset;
  const boxes = all("input[name=ids]", form);
  const page = form.querySelector("[data-tick-page]");
  const [allLink, clearLink] = ["[data-select-all]", "[data-select-none]"].map((s) => form.querySelector(s));
  let everything, keys;

  function restore() {
    const earlier = saved.get(selection);
    // A selection belongs to one search and filter: with another, it would be out of sight.
    const valid = earlier?.match === match;
    everything = valid ? earlier.everything : form.dataset.everything !== undefined;
    keys = new Set(valid ? earlier.keys : []);
    show();
  }

  function show() {
    saved.set(selection, { match, everything, keys: [...keys] });
    for (const box of boxes) box.checked = everything !== keys.has(box.value);
    const ticked = boxes.filter((box) => box.checked).length;
    page.checked = ticked === boxes.length;
    page.indeterminate = ticked > 0 && !page.checked;
    const number = (n) => n.toLocaleString("en");
    let text = keys.size ? `${number(keys.size)} selected` : `Tick ${nouns} to act on them`;
    if (everything && total) text = `${keys.size ? "" : "All "}${number(total - keys.size)} selected`;
    if (everything && !total) text = `All matching selected${keys.size ? `, except ${number(keys.size)}` : ""}`;
    form.querySelector("[data-count]").textContent = text;
    form.querySelector(".bulk").classList.toggle("chosen", everything || keys.size > 0);
    allLink.hidden = everything && !keys.size;
    clearLink.hidden = !everything && !keys.size;
  }

  const tick = (box, on) => (on !== everything ? keys.add(box.value) : keys.delete(box.value));
  let last;
  for (const box of boxes) {
    box.addEventListener("click", (event) => {
      const ends = [box, (event.shiftKey && last) || box].map((end) => boxes.indexOf(end));
      for (const other of boxes.slice(Math.min(...ends), Math.max(...ends) + 1)) tick(other, box.checked);
      last = box;
      show();
    });
  }
  page.parentElement.hidden = false;
  page.addEventListener("change", () => {
    for (const box of boxes) tick(box, page.checked);
    show();
  });
  for (const [link, other] of [[allLink, clearLink], [clearLink, allLink]]) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      [everything, keys] = [link === allLink, new Set()];
      show();
      other.focus();
    });
  }
  form.addEventListener("formdata", ({ formData }) => {
    for (const name of ["ids", "shown", "all"]) formData.delete(name);
    if (everything) formData.set("all", "1");
    for (const key of keys) formData.append(everything ? "except" : "ids", key);
  });
  addEventListener("pageshow", restore);
  restore();
}

// Forms

function pick(picker) {
  const search = picker.querySelector("input[type=search]");
  const list = picker.querySelector(".options");
  let timer, latest = 0;
  picker.querySelector("button").remove();
  search.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  search.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(async () => {
      // Such a picker's search needs the rest of the form.
      if (picker.dataset.dependsOn) return refresh(picker.form);
      const asked = ++latest;
      const reply = await request(`${picker.dataset.picker}&_find=${encodeURIComponent(search.value)}`).catch(() => null);
      const found = reply?.ok && fragment(await reply.text());
      if (asked !== latest) return;
      showTrouble(found ? undefined : reply?.status === 401 ? "signed-out" : "offline");
      if (!found) return;
      const chosen = all(":checked", list);
      for (const option of all("input", found)) {
        if (chosen.some((kept) => kept.value === option.value)) option.parentElement.remove();
      }
      list.replaceChildren(...chosen.map((kept) => kept.parentElement), found);
    }, 150);
  });
}

// Menus and pickers that depend on other inputs

let latestRefresh = 0;

// refresh asks for the choices that go with the form as it is now, and shows them in place.
async function refresh(form) {
  const asked = ++latestRefresh;
  const body = new URLSearchParams({ _do: "refresh" });
  const secrets = all("[type=password]", form).map((input) => input.name);
  for (const [name, value] of new FormData(form)) {
    if (typeof value === "string" && !secrets.includes(name)) body.append(name, value);
  }
  const reply = await request(form.getAttribute("action"), {}, "POST", body).catch(() => null);
  const found = reply?.ok && fragment(await reply.text());
  if (asked !== latestRefresh) return;
  showTrouble(found ? undefined : reply?.status === 401 ? "signed-out" : "offline");
  if (!found) return;
  for (const next of all("[data-depends-on]", found)) {
    const control = document.getElementById((next.querySelector("select") ?? next).id);
    if (control) showChoices(control, next);
  }
}

// showChoices keeps the control itself, and with it the focus and whatever has been chosen meanwhile.
function showChoices(control, next) {
  const list = control.querySelector(".options") ?? control;
  const chosen = all(":checked", list).map((option) => option.value);
  const focused = list.querySelector(":focus")?.value;
  list.replaceChildren(...next.querySelector(".options, select").childNodes);
  for (const option of all("option, input", list)) {
    option[option.matches("option") ? "selected" : "checked"] = chosen.includes(option.value);
    if (option.value === focused) option.focus();
  }
  control.removeAttribute("aria-invalid");
  control.closest(".field").dataset.dependsOn = next.dataset.dependsOn;
  const about = document.getElementById(`${control.id}-about`);
  morph(about, next.querySelector("[aria-live]"));
}

function followInputs({ target }) {
  const isFollowed = all("[data-depends-on]").some((field) => field.dataset.dependsOn.split(" ").includes(target.name));
  if (isFollowed) refresh(target.form);
}

// A filter's panel closes as a menu does, and its summary follows what is chosen in it.
function filterPanel(panel) {
  const summary = panel.querySelector("summary");
  const search = panel.querySelector("input[type=search]");
  let loaded = panel.open;
  search?.form.addEventListener("submit", (event) => event.preventDefault());
  panel.addEventListener("toggle", () => {
    panel.classList.remove("leftwards");
    if (!panel.open) return;
    panel.classList.toggle("leftwards", panel.querySelector(".panel").getBoundingClientRect().right > panel.parentElement.getBoundingClientRect().right);
    if (!loaded) search?.dispatchEvent(new Event("input"));
    loaded = true;
    search?.focus();
  });
  panel.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    panel.open = false;
    summary.focus();
  });
  for (const type of ["click", "focusin"]) {
    // The path is as it was when the event began, so it still has an option that has since been replaced.
    document.addEventListener(type, (event) => {
      if (!event.composedPath().includes(panel) && (type === "click" || !event.target.contains(panel))) panel.open = false;
    });
  }
  panel.addEventListener("change", ({ target }) => {
    if (target === search) return;
    // Where there is one choice, a value and "Empty" take each other's place.
    if (target.value && !panel.querySelector("[type=checkbox]")) {
      for (const any of all("[type=radio][value='']", panel)) any.checked ||= any.name !== target.name;
    }
    const chosen = all(":checked:not([value=''])", panel).map((input) => input.parentElement.innerText.split("\n")[0].trim());
    summary.lastChild.textContent = `${panel.dataset.filter}: ${chosen.join(", ") || "any"}`;
    panel.classList.toggle("active", chosen.length > 0);
  });
}

// A preview is of the inputs as the server last had them, and is marked for as long as one differs.
function watchPreview(preview) {
  const form = preview.closest("form");
  const entered = (from) => JSON.stringify([...new FormData(from)]
    .filter(([name]) => !name.startsWith("_"))
    .map(([name, value]) => [name, value.name ?? value]).sort());
  // Taken from a copy that is reset, since on a reload the browser may have put other values into the form.
  const copy = form.cloneNode(true);
  copy.reset();
  const previewed = entered(copy);
  function mark() {
    const stale = entered(form) !== previewed;
    preview.classList.toggle("out-of-date", stale);
    preview.querySelector("#out-of-date").hidden = !stale;
  }
  for (const type of ["input", "change", "pageshow"]) addEventListener(type, mark);
  // Choices that are refreshed in place may drop what was chosen.
  for (const field of all("[data-depends-on]", form)) new MutationObserver(mark).observe(field, { childList: true, subtree: true });
}

// Saves sending a file that the server would refuse.
function limitSize(input) {
  input.addEventListener("change", () => {
    const large = [...input.files].find((file) => file.size > input.dataset.maxSize);
    input.setCustomValidity(large ? `${large.name} is larger than ${input.dataset.maxText}.` : "");
    input.reportValidity();
  });
}

for (const { dataset } of all("[data-selection-used]")) saved.set(dataset.selectionUsed, null);
all("[data-poll]").forEach(poll);
all("form[data-selection]").forEach(select);
all("[data-picker]").forEach(pick);
for (const button of all("[data-refresh]")) button.remove();
addEventListener("change", followInputs);
// After Back, the browser puts what was entered into a page that has the choices for the defaults.
addEventListener("pageshow", () => {
  const form = document.querySelector("[data-depends-on]")?.closest("form");
  if (form && performance.getEntriesByType("navigation")[0]?.type === "back_forward") refresh(form);
});
all("[data-filter]").forEach(filterPanel);
all("form #preview:has(#out-of-date)").forEach(watchPreview);
all("[data-max-size]").forEach(limitSize);
for (const input of all("input[name=time_zone]")) input.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
