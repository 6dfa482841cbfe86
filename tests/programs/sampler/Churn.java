import java.util.stream.IntStream;

/** Compiled code, garbage, and the faults that the JVM handles itself. */
public class Churn {
    static int depth(int n) {
        return depth(n + 1) + 1;
    }

    public static void main(String[] arguments) {
        try {
            depth(0);
        } catch (StackOverflowError expected) {
            System.out.println("overflowed");
        }
        System.out.println(IntStream.range(0, 3000000).parallel().map(i -> ("n" + i).hashCode()).sum());
    }
}
