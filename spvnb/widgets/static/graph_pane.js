export default {
  render({ model, el }) {
    const draw = () => (el.innerHTML = model.get("_drawing"));
    model.on("change:_drawing", draw);
    draw();
  },
};
