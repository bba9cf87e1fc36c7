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

all("[data-filter]").forEach(filterPanel);
