<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- This is the parent of gyre-parent, and not its child, so that importing it brings no version but Gyre's. -->
  <groupId>io.gyre</groupId>
  <artifactId>gyre-bom</artifactId>
  <version>0.2.0</version>
  <packaging>pom</packaging>
  <name>Gyre BOM</name>
  <description>The versions of Gyre's modules</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <!-- Maven Central also asks for url and scm, which need the project's addresses, and for signatures. -->
  <developers>
    <developer>
      <name>The Gyre authors</name>
    </developer>
  </developers>

  <properties>
    <!-- The date of every entry in every jar, so that a build can be reproduced. -->
    <project.build.outputTimestamp>2027-01-01T00:00:00Z</project.build.outputTimestamp>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.gyre</groupId>
        <artifactId>gyre-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.gyre</groupId>
        <artifactId>gyre-linux</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.gyre</groupId>
        <artifactId>gyre-tls</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.gyre</groupId>
        <artifactId>gyre-boringssl</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.gyre</groupId>
        <artifactId>gyre-http</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.gyre</groupId>
        <artifactId>gyre-grpc</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.gyre</groupId>
        <artifactId>gyre-micrometer</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.gyre</groupId>
        <artifactId>gyre-testkit</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
