// Selection across pages.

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

for (const { dataset } of all("[data-selection-used]")) saved.set(dataset.selectionUsed, null);
all("form[data-selection]").forEach(select);
