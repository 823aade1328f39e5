"""Serves Spark 3.5's Connect service on loopback, since its own launcher binds every address."""

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
jvm = spark._jvm
address = jvm.java.net.InetSocketAddress(
    spark.conf.get("spark.connect.grpc.binding.address"),
    int(spark.conf.get("spark.connect.grpc.binding.port")),
)
server = jvm.org.sparkproject.connect.grpc.netty.NettyServerBuilder.forAddress(address)
server.maxInboundMessageSize(128 << 20)
server.addService(jvm.org.apache.spark.sql.connect.service.SparkConnectService(False))
server.build().start().awaitTermination()
