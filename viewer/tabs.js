// Turns the links of a page with several panels into tabs. The address names the open one, or
// anything inside it. A panel gets a `tabshown` event when it opens.

export function startTabs() {
  const list = document.querySelector("body > .tabs");
  if (!list) return;
  const tabs = [...list.querySelectorAll("a")];
  const panels = [...document.querySelectorAll("main > .panel")];

  /** @param {number} chosen */
  const show = (chosen) => {
    tabs.forEach((tab, i) => {
      tab.setAttribute("aria-selected", `${i === chosen}`);
      tab.tabIndex = i === chosen ? 0 : -1;
      panels[i].toggleAttribute("hidden", i !== chosen);
    });
    panels[chosen].dispatchEvent(new Event("tabshown", { bubbles: true }));
  };
  const followAddress = () => {
    const target = document.getElementById(location.hash.slice(1));
    const index = panels.findIndex((panel) => panel.contains(target));
    if (index < 0) return;
    show(index);
    if (target !== panels[index]) target?.scrollIntoView();
  };
  /** @param {number} index */
  const choose = (index) => {
    history.replaceState(null, "", tabs[index].hash);
    show(index);
    tabs[index].focus();
  };

  list.setAttribute("role", "tablist");
  tabs.forEach((tab, i) => {
    tab.id = `tab-${panels[i].id}`;
    tab.setAttribute("role", "tab");
    tab.setAttribute("aria-controls", panels[i].id);
    panels[i].setAttribute("role", "tabpanel");
    panels[i].setAttribute("aria-labelledby", tab.id);
    tab.addEventListener("click", (event) => {
      event.preventDefault();
      choose(i);
    });
    tab.addEventListener("keydown", (event) => {
      const to = { ArrowLeft: i - 1, ArrowRight: i + 1, Home: 0, End: -1 }[event.key];
      if (to === undefined) return;
      event.preventDefault();
      choose((to + tabs.length) % tabs.length);
    });
  });
  addEventListener("hashchange", followAddress);
  show(0);
  followAddress();
}
