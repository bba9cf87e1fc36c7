// Pickers of records, and choices that depend on other inputs.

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

all("[data-picker]").forEach(pick);
for (const button of all("[data-refresh]")) button.remove();
addEventListener("change", followInputs);
// After Back, the browser puts what was entered into a page that has the choices for the defaults.
addEventListener("pageshow", () => {
  const form = document.querySelector("[data-depends-on]")?.closest("form");
  if (form && performance.getEntriesByType("navigation")[0]?.type === "back_forward") refresh(form);
});
