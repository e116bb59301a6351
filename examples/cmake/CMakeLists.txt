cmake_minimum_required(VERSION 3.18)
project(fills_example C CXX)

find_program(FILLGEN fillgen REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# Runs with every build, so a new fillgen or template counts too. Unchanged output is not rewritten, so
# nothing is compiled again.
add_custom_target(generate_fills
  COMMAND "${FILLGEN}" render --target cpu --spec "${CMAKE_CURRENT_SOURCE_DIR}/fills.toml"
          -o fills.cpp --header fills.h
  BYPRODUCTS fills.cpp fills.h
  VERBATIM)

add_library(fills STATIC "${CMAKE_CURRENT_BINARY_DIR}/fills.cpp")
add_dependencies(fills generate_fills)
target_include_directories(fills PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(fills PRIVATE -O2)
target_link_libraries(fills PRIVATE OpenMP::OpenMP_CXX)

add_executable(example main.c)
target_link_libraries(example PRIVATE fills)
