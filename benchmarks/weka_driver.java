// Runs one WEKA method for benchmarks/weka.py and prints one number. WEKA's own command line would charge it for
// start-up and loading, and would deal other folds than ours.
//
//   accuracy ARFF CAP N CLASS OPTIONS...   N-fold accuracy, row i being in fold i mod N
//   learn    ARFF CAP N CLASS OPTIONS...   CPU seconds to train on the first N rows and label the rest
//   select   ARFF CAP N CLASS OPTIONS...   CPU seconds to filter the first N rows
//
// Only the working thread's time counts, not the compiler's or the garbage collector's. After CAP seconds of it,
// the program prints "Infinity".

import java.io.BufferedReader;
import java.io.FileReader;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import weka.classifiers.Classifier;
import weka.core.Instances;
import weka.core.Utils;
import weka.filters.Filter;

class WekaDriver {
    static final Thread WORKER = Thread.currentThread();
    // A quick method is run again until its code is compiled, and its best time counts.
    static final double REPEAT_SECONDS = 1;

    static double seconds() {
        return ManagementFactory.getThreadMXBean().getThreadCpuTime(WORKER.getId()) / 1e9;
    }

    static Object make(String[] args) throws Exception {
        return Utils.forName(Object.class, args[4], Arrays.copyOfRange(args, 5, args.length));
    }

    static int right(Classifier model, Instances train, Instances test) throws Exception {
        model.buildClassifier(train);
        int right = 0;
        for (int i = 0; i < test.numInstances(); i++) {
            if (model.classifyInstance(test.instance(i)) == test.instance(i).classValue()) right++;
        }
        return right;
    }

    static double accuracy(String[] args, Instances data, int folds) throws Exception {
        double right = 0;
        for (int fold = 0; fold < folds; fold++) {
            Instances train = new Instances(data, 0), test = new Instances(data, 0);
            for (int i = 0; i < data.numInstances(); i++) (i % folds == fold ? test : train).add(data.instance(i));
            right += right((Classifier) make(args), train, test);
        }
        return right / data.numInstances();
    }

    static double time(String[] args, Instances data, int rows) throws Exception {
        double best = Double.POSITIVE_INFINITY;
        for (double until = seconds() + REPEAT_SECONDS; seconds() < until; ) {
            Instances train = new Instances(data, 0, rows), test = new Instances(data, rows, data.numInstances() - rows);
            Object method = make(args);
            double start = seconds();
            if (args[0].equals("learn")) {
                right((Classifier) method, train, test);
            } else {
                ((Filter) method).setInputFormat(train);
                Filter.useFilter(train, (Filter) method);
            }
            best = Math.min(best, seconds() - start);
        }
        return best;
    }

    static void stopAt(double deadline) {
        Thread watch = new Thread(() -> {
            while (seconds() < deadline) java.util.concurrent.locks.LockSupport.parkNanos(200_000_000);
            System.out.println(Double.POSITIVE_INFINITY);
            Runtime.getRuntime().halt(0);
        });
        watch.setDaemon(true);
        watch.start();
    }

    public static void main(String[] args) throws Exception {
        Instances data = new Instances(new BufferedReader(new FileReader(args[1])));
        data.setClassIndex(data.numAttributes() - 1);
        stopAt(seconds() + Double.parseDouble(args[2]));
        int n = Integer.parseInt(args[3]);
        System.out.println(args[0].equals("accuracy") ? accuracy(args, data, n) : time(args, data, n));
    }
}
