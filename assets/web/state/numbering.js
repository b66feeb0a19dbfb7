// Puts the page's blank numbers into the server's messages, which count only the blanks of one request.

/**
 * Returns the message with its blanks renumbered, or null if all of them have left the page.
 *
 * @param {{message: string, blanks?: number[], around?: string[]}} said A note or a refusal. `around` has the text
 *   before and after the place where the message names its blanks.
 * @param {(index: number) => number} numberOf Gives the page's number for a blank of the request, or 0 if it is gone.
 * @param {string} noun What the page calls these blanks.
 */
export function renumbered({ message, blanks, around }, numberOf, noun = "blank") {
  if (!around) return message;
  const numbers = blanks.map((index) => numberOf(index)).filter(Boolean);
  if (!numbers.length) return null;
  const [before, after] = around;
  const name = (before ? noun : noun[0].toUpperCase() + noun.slice(1)) + (numbers.length > 1 ? "s" : "");
  return `${before}${name} ${new Intl.ListFormat("en-GB").format(numbers.map(String))}${after}`;
}
