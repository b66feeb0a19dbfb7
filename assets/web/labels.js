// How labels are shown: as their maker typed them, and the shipped ones by a readable name.

/** `attribute` is one that the server listed or described. It is undefined for one that has been deleted. */
export const shownLabel = (attribute, label) =>
  Object.hasOwn(attribute?.shown ?? {}, label) ? attribute.shown[label] : label;
