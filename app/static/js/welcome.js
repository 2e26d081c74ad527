// A new workspace keeps its owner's time, so that "due today" means their today.
document.querySelector("[name=timeZone]").value = Intl.DateTimeFormat().resolvedOptions().timeZone;
