// A blocking script, so that the chosen theme is in place before the first paint.
document.documentElement.classList.add("js");
if (localStorage.getItem("dibs-theme")) document.documentElement.dataset.theme = localStorage.getItem("dibs-theme");
