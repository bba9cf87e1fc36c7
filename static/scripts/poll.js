// Regions that keep themselves up to date.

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

all("[data-poll]").forEach(poll);
