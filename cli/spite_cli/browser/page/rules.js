// The rules in words, as the server tells them for the switches in force.

function drawRules({ sections }) {
  return html("div", { class: "rulebook" },
    Object.entries(sections).map(([title, lines]) => [html("h3", {}, title), lines.map((line) => html("p", {}, line))]));
}

async function showRules(connection, rules) {
  const content = await connection.ask("rules", { rules }).then(drawRules, (refusal) => html("p", {}, sentence(refusal.message)));
  if (!document.querySelector("dialog[open]")) showDialog("The rules", content);
}
