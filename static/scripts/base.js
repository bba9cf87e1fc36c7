// Every flow works without scripts. These files are served as one, in the order of their names, and share one scope.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const fragment = (html) => Object.assign(document.createElement("template"), { innerHTML: html }).content;
const request = (url, headers, method = "GET", body) =>
  fetch(url, { method, body, headers: { "Rundesk-Fragment": "1", ...headers }, cache: "no-store", signal: AbortSignal.timeout(10000) });

// Scripts have no words of their own. A page gives each phrase with {} to fill in, and one with a count for each plural form.
const fill = (phrase, text) => phrase.replace("{}", () => text);
function counted(forms, n) {
  const { lang } = document.documentElement;
  return fill(forms[new Intl.PluralRules(lang).select(n)] ?? forms.other, n.toLocaleString(lang, { numberingSystem: "latn" }));
}

// Storage can be switched off; the selection then lasts for one page.
const saved = {
  get(key) {
    try { return JSON.parse(sessionStorage.getItem(`rundesk ${key}`)); } catch { return null; }
  },
  set(key, value) {
    try { sessionStorage.setItem(`rundesk ${key}`, JSON.stringify(value)); } catch { /* see above */ }
  },
};

// morph changes only what differs, so that focus, typed text and open sections stay.
function morph(have, want) {
  if (have.nodeType !== Node.ELEMENT_NODE) {
    if (have.nodeValue !== want.nodeValue) have.nodeValue = want.nodeValue;
    return;
  }
  if (have.hasAttribute("data-keep")) return;
  for (const { name } of [...have.attributes]) {
    if (name !== "open" && !want.hasAttribute(name)) have.removeAttribute(name);
  }
  for (const { name, value } of want.attributes) {
    if (name !== "open" && have.getAttribute(name) !== value) have.setAttribute(name, value);
  }
  const identity = (node) => `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`;
  const wanted = [...want.childNodes];
  const focused = [...have.children].find((node) => node.hasAttribute("id") && node.contains(document.activeElement));
  let at = have.firstChild;
  wanted.forEach((child, i) => {
    // A node that moves loses focus, so drop what is in its way, and what is no longer wanted.
    const hasFocus = focused && identity(focused) === identity(child);
    while (at && identity(at) !== identity(child) && (hasFocus || !wanted.slice(i).some((n) => identity(n) === identity(at)))) {
      const gone = at;
      at = at.nextSibling;
      gone.remove();
    }
    if (at && identity(at) === identity(child)) {
      morph(at, child);
      at = at.nextSibling;
    } else {
      have.insertBefore(child, at);
    }
  });
  while (at) {
    const gone = at;
    at = at.nextSibling;
    gone.remove();
  }
}

function showTrouble(kind) {
  for (const notice of all("[data-trouble]")) notice.hidden = notice.dataset.trouble !== kind;
}
