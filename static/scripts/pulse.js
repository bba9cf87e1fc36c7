// Every page asks now and then what has happened elsewhere: new notices, and runs that have begun.

const pulse = { region: document.getElementById("pulse"), askedAt: Date.now() };

const tabTitle = () => document.querySelector("[data-tab-title]")?.dataset.tabTitle;

// The server has put a run's progress before the title already, but not a banner's.
const plainTitle = tabTitle() && document.title.startsWith(`${tabTitle()} · `) ? document.title.slice(tabTitle().length + 3) : document.title;

function showTitle() {
  const unread = pulse.region?.dataset.unread;
  document.title = (unread ? `(${unread}) ` : "") + (tabTitle() ? `${tabTitle()} · ` : "") + plainTitle;
}

function showCounts(counted) {
  for (const from of all(".menu a", counted)) {
    for (const link of all("nav a").filter((link) => link.getAttribute("href") === from.getAttribute("href") && link.closest(".side"))) {
      link.querySelector(".count")?.remove();
      link.append(...all(".count", from).map((count) => count.cloneNode(true)));
    }
  }
}

const markRead = (id) => request(pulse.region.dataset.read, {}, "POST", new URLSearchParams({ id })).then((reply) => reply.ok && beat(), () => {});

// beat fails in silence: nobody is waiting for its answer, and the next is seconds away.
async function beat() {
  const { region } = pulse;
  // The server forgets a run that began and ended while this machine slept.
  const slept = Date.now() - pulse.askedAt > 300000;
  pulse.askedAt = Date.now();
  const reply = await request(region.dataset.pulse, pulse.etag && { "If-None-Match": pulse.etag }).catch(() => null);
  pulse.refused = [401, 403, 404].includes(reply?.status);
  const answer = reply?.ok && fragment(await reply.text().catch(() => ""));
  const next = answer && answer.getElementById(region.id);
  const activity = region.dataset.activity;
  if (next) {
    pulse.etag = reply.headers.get("ETag");
    // A hidden tab only counts, so that its reader comes back to see what has come.
    if (document.hidden) {
      pulse.etag = undefined;
      next.replaceChildren(...[...region.children].map((child) => child.cloneNode(true)));
    }
    showCounts(answer);
    morph(region, next);
    showTitle();
    if (region.dataset.inSight && !document.hidden) markRead(region.dataset.inSight);
  }
  if (slept || region.dataset.activity !== activity) all("[data-wake]").forEach(wake);
}

if (pulse.region) {
  showTitle();
  setInterval(() => {
    if (!pulse.refused && (!document.hidden || Date.now() - pulse.askedAt > 29000)) beat();
  }, 5000);
  document.addEventListener("visibilitychange", () => document.hidden || beat());
  pulse.region.addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (button) markRead(button.value);
  });
}
