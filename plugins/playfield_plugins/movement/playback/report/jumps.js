// Any section of the same article may offer <button class="jump" data-recording data-time>.
function followJumps(root, jump) {
  const refusal = Object.assign(document.createElement("span"), { className: "note", role: "status" });
  root.closest("article").addEventListener("click", async ({ target }) => {
    const button = target.closest("button.jump");
    if (!button) return;
    const { recording, time } = button.dataset;
    refusal.remove();
    if (await jump(recording, Number(time))) return;
    button.after(refusal);
    refusal.textContent = ` This play of ${recording} is not included in the playback, which says how to choose. `;
  });
}
