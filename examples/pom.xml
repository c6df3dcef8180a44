<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.jrxe</groupId>
    <artifactId>jrxe-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>examples</artifactId>
  <description>Programs that the README and the guide quote</description>

  <dependencies>
    <dependency>
      <groupId>io.jrxe</groupId>
      <artifactId>ucma</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
