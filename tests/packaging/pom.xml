<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.gyre</groupId>
    <artifactId>gyre-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>gyre-packaging</artifactId>
  <description>Tests of the artifacts as users get them, and of their API; not published</description>

  <properties>
    <unpublished>true</unpublished>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.gyre</groupId>
      <artifactId>gyre-linux</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.gyre</groupId>
      <artifactId>gyre-http</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.gyre</groupId>
      <artifactId>gyre-boringssl</artifactId>
    </dependency>
    <dependency>
      <groupId>io.gyre</groupId>
      <artifactId>gyre-grpc</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.gyre</groupId>
      <artifactId>gyre-micrometer</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.gyre</groupId>
      <artifactId>gyre-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.gyre</groupId>
      <artifactId>gyre-fixtures</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- These two are skipped, but they fetch the plugins for the tests' own builds, which have no network. -->
      <plugin>
        <artifactId>maven-install-plugin</artifactId>
        <executions>
          <execution>
            <id>fetch</id>
            <phase>process-test-classes</phase>
            <goals>
              <goal>install</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <id>fetch</id>
            <phase>process-test-classes</phase>
            <goals>
              <goal>test-jar</goal>
            </goals>
            <configuration>
              <skip>true</skip>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>--enable-native-access=ALL-UNNAMED -XX:TieredStopAtLevel=1</argLine>
          <systemPropertyVariables>
            <gyre.version>${project.version}</gyre.version>
            <maven.home>${maven.home}</maven.home>
            <maven.repository>${settings.localRepository}</maven.repository>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
