// Regions that keep themselves up to date.

function whenVisible(act) {
  if (document.hidden) document.addEventListener("visibilitychange", () => whenVisible(act), { once: true });
  else act();
}

// wakers holds, for each region, a function that has it ask now unless it is polling.
const wakers = new WeakMap();

// A region polls for as long as the server keeps data-poll on it. With data-wake, it can be woken after that.
function poll(region) {
  if (wakers.has(region)) return;
  let etag, timer, asking, failures = 0;

  const schedule = () => {
    if (!region.dataset.poll && !failures) return;
    const wait = Math.min(1000 * 2 ** failures, 15000);
    timer = setTimeout(ask, document.hidden ? Math.max(wait, 10000) : wait);
  };

  async function ask() {
    timer = undefined;
    if (!region.isConnected) return;
    asking = true;
    try {
      const reply = await request(region.dataset.poll ?? region.dataset.wake, etag && { "If-None-Match": etag });
      if (reply.status === 401) return showTrouble("signed-out");
      if (reply.status === 403 || reply.status === 404) return showTrouble("gone");
      if (reply.status !== 304) {
        const next = reply.ok && fragment(await reply.text()).getElementById(region.id);
        if (!next) throw new Error(`unexpected reply ${reply.status}`);
        etag = reply.headers.get("ETag");
        morph(region, next);
        showTitle();
        if (region.dataset.seen) whenVisible(() => request(region.dataset.seen, {}, "POST").then(beat, () => {}));
      }
      failures = 0;
      showTrouble();
    } catch {
      failures++;
      showTrouble("offline");
    } finally {
      asking = false;
    }
    schedule();
  }

  wakers.set(region, () => timer === undefined && !asking && ask());
  document.addEventListener("visibilitychange", () => {
    if (timer === undefined) return;
    clearTimeout(timer);
    if (document.hidden) schedule();
    else ask();
  });
  schedule();
}

function wake(region) {
  poll(region);
  wakers.get(region)();
}

all("[data-poll]").forEach(poll);
