import java.io.File;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/** Hadoop's mini cluster, which binds to loopback, in the working folder. */
public final class HdfsServer {
  private HdfsServer() {}

  public static void main(String[] arguments) throws Exception {
    try (MiniDFSCluster cluster =
        new MiniDFSCluster.Builder(new Configuration(), new File("hdfs").getAbsoluteFile())
            .build()) {
      cluster.waitActive();
      System.out.println("listening at 127.0.0.1:" + cluster.getNameNodePort() + ";");
      Thread.currentThread().join();
    }
  }
}
