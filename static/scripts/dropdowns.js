// The panels of filters and tools close as menus do, and menus open beside their buttons.

function closeDropdown(dropdown) {
  dropdown.open = false;
  dropdown.querySelector("summary").focus();
}

// A panel is placed once, so that it stays under the pointer while the chips change their widths.
function placePanel(dropdown) {
  const panel = dropdown.querySelector(".panel");
  const [bar, button] = [dropdown.closest(".list-bar"), dropdown.querySelector("summary")].map((element) => element.getBoundingClientRect());
  panel.style.setProperty("--left", `${Math.max(8, Math.min(button.left - bar.left, bar.width - panel.offsetWidth - 8))}px`);
  panel.style.setProperty("--top", `${button.bottom - bar.top}px`);
}

function placeMenu(menu) {
  const button = document.querySelector(`[popovertarget="${menu.id}"]`).getBoundingClientRect();
  const below = button.bottom + 4;
  menu.style.margin = "0";
  menu.style.left = `${Math.max(8, Math.min(button.right, innerWidth - 8) - menu.offsetWidth)}px`;
  menu.style.top = `${below + menu.offsetHeight < innerHeight ? below : Math.max(8, button.top - 4 - menu.offsetHeight)}px`;
  menu.classList.add("placed");
}

// Toggle events do not bubble.
document.addEventListener("toggle", ({ target }) => {
  if (target.matches("[data-dropdown][open]")) {
    placePanel(target);
    const finder = target.querySelector(".finder input");
    finder?.dispatchEvent(new Event("input"));
    (finder ?? target.querySelector("#view-name"))?.focus();
  } else if (target.matches(".popup:popover-open")) {
    placeMenu(target);
    target.querySelector("a, button")?.focus({ preventScroll: true });
  } else if (target.matches(".popup")) {
    target.classList.remove("placed");
  }
}, true);

document.addEventListener("keydown", (event) => {
  const dropdown = event.key === "Escape" && event.target.closest?.("[data-dropdown][open]");
  if (dropdown) closeDropdown(dropdown);
});

for (const type of ["click", "focusin"]) {
  document.addEventListener(type, (event) => {
    const dropdown = document.querySelector("[data-dropdown][open]");
    if (!dropdown) return;
    if (type === "click" && event.target.closest("[data-close]")) return closeDropdown(dropdown);
    // The path is as it was when the event began, so it still has an option that has since been replaced.
    if (!event.composedPath().includes(dropdown) && (type === "click" || !event.target.contains(dropdown))) dropdown.open = false;
  });
}

// A menu would be left behind by its row.
addEventListener("wheel", ({ target }) => target.closest?.(".popup") || document.querySelector(".popup:popover-open")?.hidePopover(), { passive: true });
