// The progress of a file's check gives way to the check page, once polling finds that it has ended.

for (const region of all("#checking")) {
  new MutationObserver(() => location.replace(region.dataset.next)).observe(region, { attributeFilter: ["data-next"] });
}
