// The controls of a form. Each holds text, which the server turns into a value.

import { focusControl, h } from "./dom.js";

const MOST_RADIOS = 8;
const HINTS = { lines: "One on each line", json: "JSON" };

const controlName = (fieldName) => `field${encodeURIComponent(fieldName)}`;

export const focusField = (name) => focusControl(controlName(name));

function typed(field, value, set, props) {
  const oninput = (event) => set(event.target.value);
  if (field.control === "number") return h("input", { ...props, inputmode: "decimal", value, oninput });
  const rows = Math.min(24, Math.max(field.name ? 1 : 3, value.split("\n").length, Math.ceil(value.length / 70)));
  return h("textarea", { ...props, rows, dir: "auto", class: field.control === "json" && "code", value, oninput });
}

function menu(field, value, set, props) {
  const options = [{ value: "", label: "" }, ...field.options];
  return h(
    "select",
    { ...props, onchange: (event) => set(event.target.value) },
    options.map((each) => h("option", { value: each.value, selected: each.value === value }, each.label)),
  );
}

function ticked(field, value, set, { name }) {
  const [isSingle, picked] = [field.control === "choice", value.split("\n")];
  const options = isSingle && !field.required ? [...field.options, { value: "", label: "leave out" }] : field.options;
  const onchange = ({ target }) => {
    const boxes = [...target.closest("fieldset").elements];
    set(boxes.filter((box) => box.checked).map((box) => box.value).join("\n"));
  };
  const type = isSingle ? "radio" : "checkbox";
  return h(
    ".options",
    options.map(({ value, label }) =>
      h("label", h("input", { type, name, value, checked: picked.includes(value), onchange }), h("bdi", label)),
    ),
  );
}

/** `fallback` names a field that is the whole value, and so has no label of its own. */
export function drawField(field, value, set, fallback) {
  const name = controlName(field.name);
  const optional = h("span.faint", " (optional)");
  const label = [field.label || fallback, field.required ? field.name && h("span.faint.required") : optional];
  const hint = field.help ?? HINTS[field.control];
  const help = hint && h("p.faint", { id: `${name}-help` }, hint);
  const props = { id: name, name, "aria-describedby": help && `${name}-help` };
  const isMenu = field.control === "choice" && field.options.length > MOST_RADIOS;
  if (field.options.length > 0 && !isMenu) {
    return h("fieldset.field", { key: name }, h("legend", label), help, ticked(field, value, set, props));
  }
  const control = (isMenu ? menu : typed)(field, value, set, props);
  return h(".field", { key: name }, h("label", { for: name }, label), help, control);
}
