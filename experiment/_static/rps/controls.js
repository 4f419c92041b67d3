// The teacher's buttons, and the table of groups.
const commands = element("commands");
const button = (order) => commands.querySelector(`[value=${order}]`);

function fillTable(id, rows) {
  const made = rows.map((cells) => html("tr", "", ...cells.map((cell) => html("td", "", cell ?? ""))));
  element(id).tBodies[0].replaceChildren(...made);
}

function drawGroups({ progress: { stage, groups, ready, not_ready } }) {
  button("start").hidden = stage === "over" || (stage === "play" && !ready.length);
  button("start").disabled = stage === "lobby" && ready.length < 2;
  button("start").textContent = stage === "lobby" ? "Start" : "Seat those who wait";
  button("close").hidden = button("end").hidden = stage !== "play";
  const listed = (words, people) => (people.length ? `${words}: ${people.join(", ")}. ` : "");
  element("lobby").textContent =
    stage === "over" ? "" : listed("Ready", ready) + listed("Not ready, and can join later", not_ready);
  element("groups").hidden = !groups.length;
  fillTable(
    "groups",
    groups.map((group) => [
      group.number,
      group.players.length,
      group.period,
      group.phase,
      group.awaited.join(", "),
      group.away.join(", "),
    ]),
  );
}

// A double click must not close two phases.
let closedAt = -Infinity;
commands.addEventListener("submit", (event) => {
  event.preventDefault();
  const order = event.submitter.value;
  if (order === "close" && event.timeStamp - closedAt < REFRESH_MS) return;
  if (order === "end" && !confirm("End the game for everyone? Finished periods are kept and paid.")) return;
  if (order === "close") closedAt = event.timeStamp;
  const body = new URLSearchParams([...new FormData(commands), ["order", order]]);
  fetch(commands.action, { method: "POST", body }).catch(() => (element("offline").hidden = false));
});
if (button("start")) views.push(drawGroups);
