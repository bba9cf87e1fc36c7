// Widgets that the home page did not wait for.

async function fillWidget(pending) {
  const card = pending.closest(".widget");
  card.setAttribute("aria-busy", "true");
  try {
    // Not request(), whose time limit is shorter than a widget's may be.
    const reply = await fetch(pending.dataset.later, { headers: { "Rundesk-Fragment": "1" }, cache: "no-store" });
    if (reply.status === 204) return card.remove();
    if (reply.status === 401) showTrouble("signed-out");
    const filled = reply.ok && fragment(await reply.text()).getElementById(card.id);
    if (filled) card.replaceWith(filled);
  } catch {
    // The card's own link is still there.
  }
  card.removeAttribute("aria-busy");
}

all("[data-later]").forEach(fillWidget);
