# The compiler and the libraries. scripts/tools.yml has what only tests and lint need.
name: skep
channels:
  - conda-forge
dependencies:
  # Building
  - gxx_linux-64=14
  - ccache=4
  - cmake=4
  - mold=2
  - ninja=1
  # Formats and codecs
  - orc=2.3.1
  - libarrow=25.0.0
  - libparquet=25.0.0
  - bzip2=1
  - isa-l=2
  - libdeflate=1
  - liblzma-devel=5
  - lz4-c=1
  - snappy=1
  - zlib=1
  - zstd=1
  - croaring=4.7
  - fast_float=8.1
  - libhwy=1.4
  - simdjson=4.6
  # Storage
  - aws-sdk-cpp=1.11
  # Catalog and servers
  - cyrus-sasl=2.1
  - krb5=1.22
  - libxcrypt=4
  - libpq=18
  - libsqlite=3
  - libthrift=0.22
  - thrift-compiler=0.22
  # Functions
  - icu=78
  - openssl=3
  - pcre2=10
  - pugixml=1.15
  - tzdata
  # Shell and plumbing
  - cli11=2.7
  - fmt=12.2
  - libboost-headers=1.91
  - libedit=3.1
  # Unit tests
  - gtest=1.17
  - rapidcheck=2023.4.13
