// New passwords and tokens.

// The clipboard is only there over HTTPS and on localhost.
function offerCopy(button) {
  const [secret, copied, notCopied] = ["code", "[data-copied]", "[data-not-copied]"].map((s) => button.parentElement.querySelector(s));
  button.hidden = false;
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(secret);
    const done = await navigator.clipboard?.writeText(secret.textContent).then(() => true, () => false);
    [copied.hidden, notCopied.hidden] = [!done, done];
  });
}

// A second click would drop the first one's reply, and with it what is shown only once.
function sendOnce(form) {
  let sentAt = -Infinity;
  form.addEventListener("submit", (event) => {
    if (event.timeStamp - sentAt < 5000) event.preventDefault();
    else sentAt = event.timeStamp;
  });
}

all("[data-copy]").forEach(offerCopy);
all("form[data-once]").forEach(sendOnce);
