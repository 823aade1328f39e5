import com.github.dockerjava.api.model.ExposedPort;
import com.github.dockerjava.api.model.PortBinding;
import com.github.dockerjava.api.model.Ports;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.utility.MountableFile;

/** SeaweedFS in Docker, with the identities of the file that the argument names. */
public final class S3Container {
  private static final int PORT = 8333;

  private S3Container() {}

  public static void main(String[] arguments) throws Exception {
    PortBinding loopback =
        new PortBinding(Ports.Binding.bindIp("127.0.0.1"), new ExposedPort(PORT));
    try (GenericContainer<?> server = new GenericContainer<>("chrislusf/seaweedfs:4.18")) {
      server
          .withCopyFileToContainer(MountableFile.forHostPath(arguments[0]), "/etc/s3.json")
          .withCommand(
              "server",
              "-master.telemetry=false",
              "-s3",
              "-s3.config=/etc/s3.json",
              "-volume.max=200")
          .withExposedPorts(PORT)
          .withCreateContainerCmdModifier(
              create -> create.getHostConfig().withPortBindings(loopback))
          .start();
      System.out.println("listening at 127.0.0.1:" + server.getMappedPort(PORT) + ";");
      Thread.currentThread().join();
    }
  }
}
