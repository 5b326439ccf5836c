// The commands that the page offers.

// Double quotes mean the same in every shell, as long as they hold none of these signs.
const isQuotable = (name) => !/["$`\\%!\n“”„]/.test(name);
const quoted = (name) =>
  /^[\w.-]+$/.test(name) ? name : isQuotable(name) ? `"${name}"` : `'${name.replaceAll("'", "'\\''")}'`;

const command = (...words) => element("code.command", null, ["etl-audit", ...words].join(" "));
const commandFor = (name, root, ...more) =>
  command(name, "--phase", quoted(root.phase), "--system", quoted(root.system), ...more);

// By its names and date where those can mean no other batch, else by its key.
function whyCommand(batch) {
  const { series, day } = batch;
  const names = ({ phase, system }) => `${phase}|${system}`.toLowerCase();
  const nights = estate.roots
    .filter((root) => names(root) === names(series))
    .flatMap((root) => root.batches.filter((each) => each.day === day && each.endsNight));
  const isPlain = nights.length === 1 && !series.minor && !series.top && isQuotable(names(series));
  return isPlain ? commandFor("why", series, "--date", isoDate(day)) : command("why", "--batch", batch.key);
}
