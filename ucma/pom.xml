<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.jrxe</groupId>
    <artifactId>jrxe-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>ucma</artifactId>
  <description>The event file, and Endpoint, the easy way in</description>

  <dependencies>
    <dependency>
      <groupId>io.jrxe</groupId>
      <artifactId>cma</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- ArchitectureTest looks at all the library modules. -->
    <dependency>
      <groupId>io.jrxe</groupId>
      <artifactId>netty-channel</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.1</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
