package io.jrxe.bench.run;

/** A table of figures, each beside its bound if it has one. */
public final class Findings {
    private final Table table = new Table("Figure", "Median (range)", "Bound", "");

    public void check(String what, Sample sample, Bound bound) {
        add(what, sample, bound, Table.verdict(bound.isMetBy(sample)));
    }

    /** For a bound that every run must keep to, not just the median. */
    public void checkEach(String what, Sample sample, Bound bound) {
        boolean met = bound.isMetBy(sample) && bound.isMetBy(Sample.of(bound.upper() ? sample.max() : sample.min()));
        add(what, sample, "each " + bound, Table.verdict(met));
    }

    public void note(String what, Object figure) {
        add(what, figure, "", "");
    }

    void fail(String what, String why) {
        add(what, why.lines().findFirst().orElse(""), "", "**failed**");
    }

    @Override
    public String toString() {
        return table.toString();
    }

    private void add(Object... cells) {
        table.row(cells);
        System.err.println("  " + cells[0] + ": " + cells[1] + " " + cells[3]);
    }
}
