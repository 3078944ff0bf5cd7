<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.gyre</groupId>
    <artifactId>gyre-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>gyre-testkit</artifactId>
  <name>Gyre Testkit</name>
  <description>A simulated network and clock, and a codec verifier, for tests</description>

  <dependencies>
    <dependency>
      <groupId>io.gyre</groupId>
      <artifactId>gyre-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.gyre</groupId>
      <artifactId>gyre-tls</artifactId>
    </dependency>
  <dependency>
      <groupId>io.gyre</groupId>
      <artifactId>gyre-fixtures</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
