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

  <artifactId>gyre-contract</artifactId>
  <description>The tests that every transport must pass; not published</description>

  <properties>
    <unpublished>true</unpublished>
    <!-- The leak check looks at a whole JVM, so each runs one test at a time. Most tests wait, so there can be more than cores. -->
    <contract.jvms>3</contract.jvms>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.gyre</groupId>
      <artifactId>gyre-linux</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.google.protobuf</groupId>
      <artifactId>protobuf-java</artifactId>
      <version>4.36.2</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>tools.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>3.3.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-testkit</artifactId>
      <version>6.1.3</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.gyre</groupId>
      <artifactId>gyre-http</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.gyre</groupId>
      <artifactId>gyre-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.gyre</groupId>
      <artifactId>gyre-boringssl</artifactId>
      <scope>test</scope>
    </dependency>
    <!-- As an SSLContext that is not the JDK's. -->
    <dependency>
      <groupId>org.conscrypt</groupId>
      <artifactId>conscrypt-openjdk-uber</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.gyre</groupId>
      <artifactId>gyre-fixtures</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.github.luben</groupId>
      <artifactId>zstd-jni</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <id>census-agent</id>
            <phase>process-test-classes</phase>
            <goals>
              <goal>test-jar</goal>
            </goals>
            <configuration>
              <classifier>census</classifier>
              <includes>
                <include>**/Census*.class</include>
              </includes>
              <archive>
                <manifestEntries>
                  <Premain-Class>io.gyre.contract.support.CensusAgent</Premain-Class>
                </manifestEntries>
              </archive>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <forkCount>${contract.jvms}</forkCount>
          <argLine>--enable-native-access=ALL-UNNAMED -Xmx2g -XX:MarkSweepDeadRatio=0 "-javaagent:${project.build.directory}/${project.build.finalName}-census.jar"</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
