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
    input.setCustomValidity(large ? fill(input.dataset.tooLarge, large.name) : "");
    input.reportValidity();
  });
}

// The link to sign in would drop what has been typed. Sent as for a picker's search, it is kept, and nothing can run.
function signInWithDraft(form) {
  document.querySelector("[data-trouble=signed-out] a")?.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const find = Object.assign(document.createElement("button"), { name: "_do", value: "find", formNoValidate: true, hidden: true });
    form.append(find);
    find.click();
  });
}

// The release before knows neither a trial nor Repeat, and during a deploy would run everything at once. See newTokenParam.
function keepFromReleaseBefore(form) {
  form.addEventListener("submit", () => {
    if (!["_try_first", "_repeat.every"].some((name) => form.querySelector(`[name="${name}"]`)?.value)) return;
    form.setAttribute("action", form.getAttribute("action").replace(/([?&])form=/, "$1new_form="));
  });
}

all("form#action").forEach(keepFromReleaseBefore);
all("form#action").forEach(signInWithDraft);
all("form #preview:has(#out-of-date)").forEach(watchPreview);
all("[data-max-size]").forEach(limitSize);
for (const input of all("input[name=time_zone]")) input.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
