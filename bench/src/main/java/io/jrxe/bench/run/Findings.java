package io.jrxe.bench.run;

/** A table of figures. */
public final class Findings {
    private final Table table = new Table("Figure", "Median (range)");

    public void note(String what, Object figure) {
        table.row(what, figure);
        System.err.println("  " + what + ": " + figure);
    }

    /** Notes a figure, and whether its median keeps to a limit. */
    public void check(String what, Sample sample, double most) {
        note(what, sample + (sample.median() <= most ? ", within " : ", **over** ") + most);
    }

    void fail(String what, String why) {
        note(what, "**failed**: " + why.lines().findFirst().orElse(""));
    }

    @Override
    public String toString() {
        return table.toString();
    }
}
