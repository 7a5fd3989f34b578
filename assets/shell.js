// What Streamlit has no setting for. PAGE_NAMES is defined just before this.
if (!window.hasLiftboardShell) {
  window.hasLiftboardShell = true;

  // Streamlit keeps the chosen theme under the path at which the tab was opened, so it would be
  // lost by a reload on any other page.
  const store = Storage.prototype.setItem;
  Storage.prototype.setItem = function (key, value) {
    const version = /^stActiveTheme-\/.*(-v\d+)$/.exec(key)?.[1];
    for (const name of version ? ["", ...PAGE_NAMES] : []) {
      store.call(this, `stActiveTheme-/${name}${version}`, value);
    }
    store.call(this, key, value);
  };

  // On a phone the sidebar lies over the page, and would stay there after a link is followed.
  const phone = window.matchMedia("(max-width: 767.98px)");
  const foldSidebar = () => {
    const open = '[data-testid="stSidebar"][data-collapsed="false"]';
    const button = document.querySelector(`${open} [data-testid="stSidebarCollapseButton"] button`);
    if (phone.matches) button?.click();
  };
  document.addEventListener("click", (event) => {
    if (event.target.closest('[data-testid="stSidebar"] a')) foldSidebar();
  });
  foldSidebar();
}
